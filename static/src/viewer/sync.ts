import type { Stage, View } from "./stage";

/** Returns where the follower must stand to stay over the leader as it is now, however the leader moves. */
export function coupling(leader: Stage, follower: Stage): () => View {
  const [from, to] = [leader.view(), follower.view()];
  const centred = (stage: Stage) =>
    new DOMMatrix()
      .translate(-stage.screenSize.x / 2, -stage.screenSize.y / 2)
      .multiply(stage.slideToScreen());
  const leaderToFollower = centred(follower).inverse().multiply(centred(leader));
  const mirrored = from.flipped !== to.flipped;
  return () => {
    const now = leader.view();
    const { x, y } = leaderToFollower.transformPoint({ x: now.x, y: now.y });
    return {
      x,
      y,
      scale: (now.scale * to.scale) / from.scale,
      rotation: to.rotation + (now.rotation - from.rotation) * (mirrored ? -1 : 1),
      flipped: now.flipped !== mirrored,
    };
  };
}
