import { Signal } from "./signal";

/** A WebSocket that connects again by itself. Listen to `opened` to fetch what was missed. */
export class LiveSocket<Message> {
  readonly opened = new Signal();
  readonly closed = new Signal();
  readonly received = new Signal<Message>();
  private failures = 0;
  private socket: WebSocket | undefined;

  constructor(private readonly path: string) {
    this.connect();
  }

  /** For what is worthless later: while the socket is closed, the message is dropped. */
  send(message: object): void {
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(message));
  }

  private connect(): void {
    const socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}${this.path}`);
    this.socket = socket;
    socket.onopen = () => {
      this.failures = 0;
      this.opened.emit();
    };
    socket.onmessage = (event) => this.received.emit(JSON.parse(event.data));
    socket.onclose = () => {
      this.closed.emit();
      setTimeout(() => this.connect(), Math.min(5000, 250 * 2 ** this.failures++));
    };
  }
}
