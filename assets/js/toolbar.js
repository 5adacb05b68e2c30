// The buttons above the grid.

import {element} from "./dom.js"

// Each one's name, which the server knows, and its symbol in the Material Icons font.
const BUTTONS = {
  "Play": "play_arrow",
  "Pause": "pause",
  "Back": "undo",
  "Step": "redo",
  "Next episode": "skip_next",
  "Restart": "replay",
  "Extend": "more_time",
  "Summary": "insights",
}

export class Toolbar {
  constructor(channel) {
    let presses = 0
    this.buttons = Object.entries(BUTTONS).map(([name, symbol]) => {
      const icon = Object.assign(element("span", "symbol"), {ariaHidden: true})
      icon.dataset.symbol = symbol
      const button = element("button", name.split(" ")[0].toLowerCase(), icon, name)
      button.onclick = () => { channel.pressed = `${++presses}:${name}` }
      return button
    })
    this.root = element("div", "toolbar", ...this.buttons)
  }

  show({state = "", idle = []}) {
    const {dataset} = this.root
    if (dataset.state != state) dataset.state = state
    for (const button of this.buttons) {
      const disabled = idle.includes(button.className) ? "true" : null
      if (button.ariaDisabled != disabled) button.ariaDisabled = disabled
    }
  }
}
