"""A tab's work and the threads that play it. Nothing here knows of Panel or Bokeh."""
