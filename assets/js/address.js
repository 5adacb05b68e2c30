// Keeps the tab's work in the address bar, with an entry in the browser's history for each in the
// session's. So a reload or a lost connection loses nothing, and Back returns to earlier work.

import {announce} from "./errands.js"

const DRAFTS = "tdlab drafts"
const RETRY_MS = 1500
const REST_MS = 500 // between writes of a moving position, as browsers refuse frequent ones

const here = () => `${history.state?.entry} ${location.hash}`

// A table or map that was typed and then left is in no address, so the tab stores it.
function keepDrafts(channel) {
  const stored = (use) => { try { use(sessionStorage) } catch { /* barred or full: Back still has it */ } }
  stored((storage) => { channel.found_drafts = storage.getItem(DRAFTS) ?? "" })
  channel.properties.drafts.change.connect(() => stored((storage) => storage.setItem(DRAFTS, channel.drafts)))
}

export class Address {
  constructor(channel) {
    Object.assign(this, {channel, opens: 0, shown: null, written: here(), writtenAt: 0})
    for (const name of ["popstate", "hashchange"]) addEventListener(name, () => this.userHasMoved())
    channel.properties.address.change.connect(() => this.receive())
    channel.document.on_event("connection_lost", () => this.recover())
    if (location.hash.startsWith("#x=")) this.open(true)
    else channel.eager = true
    this.receive()
    keepDrafts(channel)
  }

  open(loading) {
    Object.assign(this, {shown: null, written: here(), inUse: true})
    this.channel.opened = JSON.stringify([++this.opens, location.hash, history.state?.entry ?? "", loading])
  }

  // Asked before every write, as the browser's events come some time after the move.
  userHasMoved() {
    const moved = here() != this.written
    if (moved) this.open(false)
    return moved
  }

  receive() {
    if (!this.channel.address || this.userHasMoved()) return
    const [entry, answered, address, serial, place] = JSON.parse(this.channel.address)
    if (answered != this.opens) return // it is from before the user moved
    const leaving = this.shown && this.shown.entry != entry
    this.inUse ||= !!this.shown
    if (leaving) this.write()
    this.shown = {entry, address, serial, place}
    this.write(leaving ? "pushState" : "replaceState")
  }

  // The first experiment leaves the address plain until it is changed or paused.
  follow({place: [serial, place] = []}) {
    const {shown} = this
    if (!shown || serial != shown.serial || place == shown.place) return
    const paused = place.endsWith("pause"), stopping = paused && !shown.place.endsWith("pause")
    shown.place = place
    this.inUse ||= paused
    const wait = stopping ? 0 : this.writtenAt + REST_MS - performance.now()
    if (wait <= 0) this.write()
    else this.timer ||= setTimeout(() => this.write(), wait)
  }

  write(method = "replaceState") {
    this.timer = clearTimeout(this.timer)
    this.writtenAt = performance.now()
    if (this.userHasMoved() || !this.shown) return
    const {entry, address, place} = this.shown
    history[method]({entry}, "", this.inUse ? `#${address}&${place}` : null)
    this.written = here()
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
