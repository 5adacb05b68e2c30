// Keeps the experiment in the address bar, so that a reload or a lost connection loses nothing.

import {announce} from "./errands.js"

const RETRY_MS = 1500

export class Address {
  constructor(channel) {
    Object.assign(this, {channel, picture: {}, opens: 0, writtenAt: 0})
    addEventListener("hashchange", () => this.open())
    channel.document.on_event("connection_lost", () => this.recover())
    this.open()
  }

  open() {
    if (!location.hash.startsWith("#x=")) return
    this.inUse = true
    this.channel.opened = JSON.stringify([++this.opens, location.hash])
  }

  link(playOn) {
    const {position = 0, state} = this.picture, playing = playOn && state == "Playing" ? "&play" : ""
    return `${location.href.split("#")[0]}#${this.channel.address}&at=${position}${playing}`
  }

  // The first experiment leaves the address plain until something is changed.
  follow(picture) {
    if (!picture.state || !this.channel.address) return
    this.picture = picture
    this.first ??= this.channel.address
    this.inUse ||= this.channel.address != this.first
    if (!this.inUse || this.timer) return
    // Browsers refuse frequent writes.
    this.timer = setTimeout(() => this.write(), Math.max(this.writtenAt + 500 - performance.now(), 0))
  }

  write() {
    this.timer = 0
    this.writtenAt = performance.now()
    if (this.picture.state && !this.picture.hurrying) history.replaceState(null, "", this.link(true))
  }

  async recover() {
    if (this.recovering) return
    this.recovering = true
    this.write()
    announce("The connection to the server was lost. Reconnecting…", {lasting: true})
    for (;;) {
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS * (1 + Math.random())))
      const reply = await fetch("static/js/bokeh.min.js", {method: "HEAD", cache: "no-store"}).catch(() => null)
      if (reply?.ok) return location.reload()
    }
  }
}
