import { Signal } from "./signal";

/** A WebSocket that connects again by itself. Listen to `opened` to fetch what was missed. */
export class LiveSocket<Message> {
  readonly opened = new Signal();
  readonly received = new Signal<Message>();
  private failures = 0;

  constructor(private readonly path: string) {
    this.connect();
  }

  private connect(): void {
    const socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}${this.path}`);
    socket.onopen = () => {
      this.failures = 0;
      this.opened.emit();
    };
    socket.onmessage = (event) => this.received.emit(JSON.parse(event.data));
    socket.onclose = () => setTimeout(() => this.connect(), Math.min(5000, 250 * 2 ** this.failures++));
  }
}
