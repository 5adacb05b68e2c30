// The body of a Bokeh tick formatter: short labels, so that an axis never changes width.
const size = Math.abs(tick)
if (size >= 1e6) return `${+(tick / 1e6).toPrecision(3)}M`
if (size >= 1e4) return `${+(tick / 1e3).toPrecision(3)}k`
if (size > 0 && size < 1e-3) return tick.toExponential(0)
return `${+tick.toPrecision(4)}`
