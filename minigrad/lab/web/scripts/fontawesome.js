// Takes the place of the theme's file of this name, whose half a megabyte only redraws the icons
// that the theme's font already shows.
