import { find } from "../lib/dom";
import { bindButton, bindKey } from "./keys";
import { linkSpeed } from "./link-speed";
import type { Stage } from "./stage";

/** Rotation, flip, brightness and contrast. They change only what this screen shows. */
export function addDisplayControls(stages: { active: Stage }): void {
  const menu = find("#display");
  const [rotation, brightness, contrast] = ["rotation", "brightness", "contrast"].map((name) =>
    find<HTMLInputElement>(`[name=${name}]`, menu),
  ) as [HTMLInputElement, HTMLInputElement, HTMLInputElement];

  function showState(): void {
    const { rotation: degrees, flipped } = stages.active.view(true);
    // On a mirrored slide, the stored angle runs the other way on the screen.
    rotation.valueAsNumber = ((((flipped ? -degrees : degrees) % 360) + 540) % 360) - 180;
    find("output", menu).textContent = `${rotation.value}°`;
    find("#flip").ariaPressed = String(flipped);
    brightness.valueAsNumber = stages.active.light.brightness;
    contrast.valueAsNumber = stages.active.light.contrast;
  }
  const change = (action: (stage: Stage) => void) => () => {
    action(stages.active);
    showState();
  };
  const turnBy = (degrees: number) =>
    change((stage) => {
      const { rotation, flipped } = stage.view(true);
      stage.show({ rotation: rotation + (flipped ? -degrees : degrees) }, true);
    });

  rotation.oninput = change((stage) =>
    stage.show({ rotation: rotation.valueAsNumber * (stage.view().flipped ? -1 : 1) }, true),
  );
  brightness.oninput = contrast.oninput = change((stage) =>
    stage.setLight({ brightness: brightness.valueAsNumber, contrast: contrast.valueAsNumber }),
  );
  bindButton(find("#turn"), turnBy(90));
  bindKey(".", "Turn a little clockwise", turnBy(15));
  bindKey(",", "Turn a little anticlockwise", turnBy(-15));
  bindButton(
    find("#flip"),
    change((stage) => stage.show({ flipped: !stage.view().flipped }, true)),
  );
  bindButton(
    find("#reset-display"),
    change((stage) => {
      stage.show({ rotation: 0, flipped: false }, true);
      stage.setLight({ brightness: 100, contrast: 100 });
    }),
  );
  menu.addEventListener("toggle", showState);

  const original = find<HTMLInputElement>("[name=original]", menu);
  original.checked = linkSpeed.alwaysOriginal;
  original.onchange = () => {
    linkSpeed.alwaysOriginal = original.checked;
    // OpenSeadragon remembers each tile's address.
    location.reload();
  };
  const showCompression = () => {
    find("#compressed").hidden = !linkSpeed.wantsSmallTiles;
  };
  linkSpeed.changed.on(showCompression);
  showCompression();
}
