// The slider under the grid. It runs from the first step to the furthest that has been reached.

import {element} from "./dom.js"

export class Timeline {
  constructor(channel) {
    this.slider = Object.assign(element("input", ""), {type: "range", min: 0, max: 0, ariaLabel: "Timeline"})
    this.marks = element("div", "changes")
    this.root = element("div", "timeline", "Rewind", element("div", "track", this.marks, this.slider))
    this.channel = channel
    let moves = 0
    this.slider.oninput = () => {
      channel.wound_to = JSON.stringify([++moves, +this.slider.value])
    }
    this.slider.onpointerdown = () => { this.held = true }
    this.slider.onpointerup = this.slider.onpointercancel = () => { this.held = false }
  }

  // `heard` is the latest move that the server had when it sent the picture.
  show(timeline, heard) {
    const visibility = timeline ? "" : "hidden"
    if (this.root.style.visibility != visibility) this.root.style.visibility = visibility
    // Pictures from before a move are still on their way, and would pull the thumb back.
    if (!timeline || this.held || heard != this.channel.wound_to) return
    const [step, furthest, changes] = timeline
    Object.assign(this.slider, {max: furthest, value: step})
    if (!changes.length && !this.marks.firstChild) return
    this.marks.replaceChildren(...changes.map((at) => {
      const mark = element("i", "")
      mark.style.left = `${100 * at / (furthest || 1)}%`
      return mark
    }))
  }
}
