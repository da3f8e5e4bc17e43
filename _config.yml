title: Exploding Gradients
author: The minigrad authors
copyright: "2026"

only_build_toc_files: true
exclude_patterns: [".*", _build, "**.ipynb_checkpoints", book/_ext]

execute:
  # book/_ext runs the notebooks instead: side by side, and again whenever the engine changes.
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath, linkify]

repository:
  # Set this to https://github.com/OWNER/NAME, and each notebook gets Colab and Binder buttons.
  url: ""
  branch: main

launch_buttons:
  notebook_interface: jupyterlab
  binderhub_url: https://mybinder.org
  colab_url: https://colab.research.google.com

html:
  favicon: book/_static/favicon.svg

sphinx:
  local_extensions:
    bookkit: book/_ext
  recursive_update: true
  config:
    # false builds the book with no solution to any exercise in its files.
    show_solutions: true
    # Jupyter Book's own list also has Thebe, which needs another site.
    extensions:
      - myst_nb
      - jupyter_book
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_external_toc
      - sphinx-mathjax-offline
      - bookkit
    language: en
    templates_path: [book/_ext/bookkit/templates]
    html_static_path: [minigrad/lab/web]
    html_show_copyright: false
    html_context: { default_mode: auto }
    html_theme_options:
      use_fullscreen_button: false
      navbar_persistent: []
      # Left and right belong to the sliders.
      navigation_with_keys: false
    # Without its menu, MathJax has nothing to fetch from other sites.
    mathjax3_config:
      loader: { load: ["[tex]/textmacros"] }
      tex: { packages: { "[+]": [textmacros] } }
      options: { enableMenu: false }
      chtml: { scale: 1.1, matchFontHeight: false }
    myst_heading_anchors: 3
    nb_render_markdown_format: myst
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    bibtex_default_style: plain
    bibtex_reference_style: parentheses
