import { Signal } from "../lib/signal";

// Six connections share the link, so these are about 45 and 140 Mbit/s in all. The gap prevents flapping.
const SLOW_BYTES_PER_MS = 950;
const FAST_BYTES_PER_MS = 2900;
const SAMPLES = 8;

/** Whether the link is so slow that smaller, re-encoded tiles beat the scanner's own. */
class LinkSpeed {
  readonly changed = new Signal();
  private rates: number[] = [];
  private slow = localStorage.getItem("slow-link") === "yes";

  constructor() {
    new PerformanceObserver((list) => {
      for (const entry of list.getEntries() as PerformanceResourceTiming[]) this.note(entry);
    }).observe({ type: "resource" });
  }

  get alwaysOriginal(): boolean {
    return localStorage.getItem("original-tiles") === "yes";
  }

  set alwaysOriginal(always: boolean) {
    localStorage.setItem("original-tiles", always ? "yes" : "no");
    this.changed.emit();
  }

  get wantsSmallTiles(): boolean {
    return this.slow && !this.alwaysOriginal;
  }

  private note({ name, transferSize, responseStart, responseEnd }: PerformanceResourceTiming): void {
    // Small and cached responses say nothing of the link. Neither does the wait for the first byte.
    if (!name.includes("/tiles/") || transferSize < 6000) return;
    this.rates.push(transferSize / Math.max(0.1, responseEnd - responseStart));
    if (this.rates.length < SAMPLES) return;
    const median = this.rates.sort((a, b) => a - b)[SAMPLES / 2] ?? 0;
    this.rates = [];
    this.slow = median < (this.slow ? FAST_BYTES_PER_MS : SLOW_BYTES_PER_MS);
    localStorage.setItem("slow-link", this.slow ? "yes" : "no");
    this.changed.emit();
  }
}

export const linkSpeed = new LinkSpeed();
