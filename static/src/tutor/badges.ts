import type { Point } from "../viewer/stage";

/** A numbered dot of the trainee's path, or several that would cover each other. In CSS pixels. */
export interface Badge extends Point {
  numbers: number[];
  seconds: number;
}

const MOST_RUNS = 4;
const LETTER = 6.5;

/** Such as "1–3, 7". */
export function textOf({ numbers }: Badge): string {
  const all = new Set(numbers);
  const ends = numbers.filter((number) => !all.has(number + 1));
  const runs = numbers
    .filter((number) => !all.has(number - 1))
    .map((start, index) => (start === ends[index] ? `${start}` : `${start}–${ends[index]}`));
  return runs.length > MOST_RUNS
    ? `${runs.slice(0, MOST_RUNS - 1).join(", ")} … ${runs.at(-1)}`
    : runs.join(", ");
}

export function halfSizeOf(badge: Badge): Point {
  const radius = 8 + Math.min(10, 2 * Math.sqrt(badge.seconds));
  return { x: Math.max(radius, (textOf(badge).length * LETTER) / 2 + 3), y: radius };
}

function collide(a: Badge, b: Badge): boolean {
  if (Math.abs(a.y - b.y) >= 36) return false;
  const [one, other] = [halfSizeOf(a), halfSizeOf(b)];
  return Math.abs(a.x - b.x) < one.x + other.x && Math.abs(a.y - b.y) < one.y + other.y;
}

export function badgesOf(views: (Point & { seconds: number })[]): Badge[] {
  const badges: Badge[] = [];
  views.forEach(({ x, y, seconds }, index) => {
    let badge: Badge = { x, y, seconds, numbers: [index + 1] };
    // A joined badge is wider, and may reach a third.
    const next = () => badges.find((other) => collide(other, badge));
    for (let met = next(); met; met = next()) {
      badges.splice(badges.indexOf(met), 1);
      const numbers = [...met.numbers, ...badge.numbers].sort((a, b) => a - b);
      badge = { ...met, numbers, seconds: met.seconds + badge.seconds };
    }
    badges.push(badge);
  });
  return badges;
}
