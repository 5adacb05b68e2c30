// Holds back every websocket message, both ways and in order, by a seeded 0 to 250 ms.
let seed = 1
const delay = () => (seed = seed * 48271 % 2147483647) % 250

function lane() {
  let last = Promise.resolve()
  return (act) => {
    const due = new Promise((resolve) => setTimeout(resolve, delay()))
    last = last.then(() => due).then(act)
  }
}

window.WebSocket = class extends WebSocket {
  #out = lane()
  #in = lane()

  send(data) {
    this.#out(() => super.send(data))
  }

  set onmessage(hear) {
    super.onmessage = (event) => this.#in(() => hear(event))
  }
}
