// The line above the grid. It wraps where it must, and then stays that tall, so that the grid is still.

import {element, setText} from "./dom.js"

export class StatusLine {
  constructor() {
    this.words = element("div", "", "Starting…")
    this.root = Object.assign(element("div", "status", this.words), {role: "status", ariaLive: "off"})
    this.height = 0
  }

  // After a change of width or of run, the height that it has needed says nothing.
  forget() {
    this.height = 0
  }

  show(text) {
    if (text) setText(this.words, text)
    const needed = this.words.offsetHeight
    if (needed > this.height) this.root.style.height = `${this.height = needed}px`
  }
}
