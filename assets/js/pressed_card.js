// A lesson's button can change the plots above the words, and so push its own advice out of view.

export function keepPressedCardInView(root) {
  let card
  const watcher = new ResizeObserver(() => card.scrollIntoView({block: "nearest"}))
  root.addEventListener("click", (event) => {
    const within = (selector) => event.composedPath().find((each) => each.matches?.(selector))
    watcher.disconnect()
    card = within(".trial")
    if (card) watcher.observe(within(".reading"))
  })
  for (const name of ["wheel", "touchmove"]) root.addEventListener(name, () => watcher.disconnect(), {passive: true})
}
