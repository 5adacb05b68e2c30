// What overlaps or is cut off in the page, from the elements' boxes. Scrolling down is no fault.
() => {
  const PARTS = `button, select, input, textarea, .name, .words, .brand b, canvas.ground, .status > div, .notes,
    .caption, .legend > span, .bk-Figure, .keys, .inspection, mjx-container, p, li, table`
  const SLACK = 1.5
  const all = (root) => [...root.querySelectorAll("*")].flatMap((each) => [each, ...(each.shadowRoot ? all(each.shadowRoot) : [])])
  const parent = (element) => element.assignedSlot ?? element.parentElement ?? element.getRootNode().host
  const ancestors = (element) => (element = parent(element)) ? [element, ...ancestors(element)] : []
  const name = (element) => `${element.localName}.${element.className} "${(element.ariaLabel ?? element.textContent).slice(0, 25)}"`
  const meet = (a, b) => ({
    left: Math.max(a.left, b.left), right: Math.min(a.right, b.right),
    top: Math.max(a.top, b.top), bottom: Math.min(a.bottom, b.bottom),
  })
  const isEmpty = (box) => box.right - box.left <= SLACK || box.bottom - box.top <= SLACK
  const spills = (box, outer, start, end) => box[start] < outer[start] - SLACK || box[end] > outer[end] + SLACK
  const screen = {left: 0, top: 0, right: innerWidth, bottom: innerHeight}

  const faults = [], shown = []
  for (const element of all(document).filter((each) => each.matches(PARTS))) {
    const above = ancestors(element), whole = element.getBoundingClientRect()
    if (isEmpty(whole) || !element.checkVisibility({visibilityProperty: true, opacityProperty: true})) continue
    // The keys' help is whole or absent, and a plot's own button lies in its corner.
    if (element.matches(".words") && above.some((each) => each.matches(".navigation"))) continue
    if (element.ariaLabel == "Enlarge the plot") continue
    let seen = whole, scrolls = {x: false, y: false}
    for (const each of [...above, null]) {
      const style = each ? getComputedStyle(each) : {overflowX: "hidden", overflowY: "hidden"}
      const outer = each?.getBoundingClientRect() ?? screen
      const clips = style.display != "contents" && (style.overflowX != "visible" || style.overflowY != "visible")
      if (!clips || each?.matches("html, body")) continue
      scrolls.x ||= style.overflowX == "auto" && element.matches("table, table *, mjx-container")
      scrolls.y ||= style.overflowY == "auto" && each.scrollHeight > each.clientHeight
      if (!scrolls.x && spills(whole, outer, "left", "right") || !scrolls.y && spills(whole, outer, "top", "bottom")) {
        faults.push(`${name(element)} is cut off by ${each ? name(each) : "the window"}`)
        break
      }
      seen = meet(seen, outer)
    }
    for (const [other, box, itsAncestors] of shown) {
      const nested = above.includes(other) || itsAncestors.includes(element)
      if (!nested && !isEmpty(meet(seen, box))) faults.push(`${name(element)} overlaps ${name(other)}`)
    }
    shown.push([element, seen, above])
  }
  return shown.length < 10 ? ["the page has too few parts"] : faults
}
