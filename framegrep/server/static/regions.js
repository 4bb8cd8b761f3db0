// Drawing the regions to read or to ignore, over a picture of the source. Each can also be typed as numbers.

import { getFrame, superseding } from "./api.js";
import { catalog } from "./catalog.js";
import { $, html, iconButton, setText, svg } from "./dom.js";

const LABELS = { regions: "Read", ignore: "Ignore" };
const FIELDS = ["Left", "Top", "Width", "Height"];
const LEAST_DRAG = 6; // screen pixels: less is a click
const PICTURE_WIDTH = 1280;

const [drawing, list, slider] = [$("#drawing"), $("#region-list"), $("#drawing-time input")];
const image = $("image", drawing);
const newPicture = superseding();
let [regions, size, pictured, drag] = [[], null, null, null];

const chosenKind = () => $("#edit-dialog form").elements.kind.value;
const clamp = (value, most) => Math.min(Math.max(Math.round(value), 0), most);

export function drawnRegions() {
  const boxes = (wanted) => regions.filter(({ kind }) => kind === wanted).map(({ box }) => box);
  return { regions: boxes("regions"), ignore: boxes("ignore") };
}

function draw() {
  const shapes = regions.map(({ kind, box: [x, y, width, height] }) =>
    svg("rect", { class: kind, x, y, width, height }),
  );
  $("g", drawing).replaceChildren(...shapes);
}

function row(region, index) {
  const name = `region ${index + 1}`;
  const fields = FIELDS.map((label, part) => {
    const oninput = ({ target }) => {
      region.box[part] = Math.max(target.valueAsNumber || 0, 0);
      draw();
    };
    const limits = { type: "number", required: true, min: part < 2 ? 0 : 1, "aria-label": `${label} of ${name}` };
    return html("label", {}, label, html("input", { ...limits, value: region.box[part], oninput }));
  });
  const remove = iconButton("close", `Remove ${name}`, () => {
    regions.splice(index, 1);
    render();
    $("#add-region").focus();
  });
  return html("li", {}, html("span", { class: `tag ${region.kind}` }, LABELS[region.kind]), fields, remove);
}

function render() {
  draw();
  list.replaceChildren(...regions.map(row));
}

async function loadPicture() {
  const signal = newPicture();
  const time = pictured?.kind === "live" ? "latest" : slider.valueAsNumber.toFixed(3);
  const frame = pictured && (await getFrame(pictured.name, time, PICTURE_WIDTH, signal).catch(() => null));
  if (signal.aborted) return;
  if (frame) {
    size = frame.size;
    URL.revokeObjectURL(image.getAttribute("href"));
    image.setAttribute("href", URL.createObjectURL(frame.blob));
    image.setAttribute("width", size[0]);
    image.setAttribute("height", size[1]);
    drawing.setAttribute("viewBox", `0 0 ${size[0]} ${size[1]}`);
    drawing.style.setProperty("--shape", size[0] / size[1]);
  }
  drawing.toggleAttribute("hidden", !size);
  $("#drawing-time").hidden = !size || pictured.kind !== "video";
  const help = size
    ? "Drag to draw a region, or to move one."
    : "There is no picture yet. Regions can be typed, in pixels.";
  setText($("#drawing-help"), help);
}

export function editRegions(source) {
  regions = Object.keys(LABELS).flatMap((kind) => (source[kind] ?? []).map((box) => ({ kind, box: [...box] })));
  const inFolder = ({ name, state }) => name.startsWith(`${source.name}/`) && state === "indexed";
  [pictured, size] = [source.kind === "folder" ? catalog.sources.find(inFolder) : source, null];
  slider.max = Math.max((pictured?.duration ?? 0) - 0.1, 0);
  slider.value = slider.max / 2;
  drawing.toggleAttribute("hidden", true);
  $("#drawing-time").hidden = true;
  setText($("#drawing-help"), "Loading the picture…");
  render();
  loadPicture();
}

/** Where the pointer is, in the picture's own pixels. */
function pointOf({ clientX, clientY }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(drawing.getScreenCTM().inverse());
  return [clamp(x, size[0]), clamp(y, size[1])];
}

drawing.addEventListener("pointerdown", (event) => {
  if (event.button || drag) return;
  event.preventDefault();
  drawing.setPointerCapture(event.pointerId);
  // Only a region of the chosen kind is moved, so that one of the other kind can be drawn inside it.
  const under = regions[[...$("g", drawing).children].indexOf(event.target)];
  const moved = under?.kind === chosenKind() ? under : null;
  drag = {
    from: pointOf(event),
    region: moved ?? { kind: chosenKind(), box: [0, 0, 0, 0] },
    was: moved && [...moved.box],
  };
  if (!moved) regions.push(drag.region);
});

drawing.addEventListener("pointermove", (event) => {
  if (!drag) return;
  const [{ from, was }, [x, y]] = [drag, pointOf(event)];
  drag.region.box = was
    ? [
        clamp(was[0] + x - from[0], Math.max(size[0] - was[2], 0)),
        clamp(was[1] + y - from[1], Math.max(size[1] - was[3], 0)),
        was[2],
        was[3],
      ]
    : [Math.min(x, from[0]), Math.min(y, from[1]), Math.abs(x - from[0]), Math.abs(y - from[1])];
  draw();
});

drawing.addEventListener("lostpointercapture", () => {
  if (!drag) return;
  const least = LEAST_DRAG / drawing.getScreenCTM().a;
  if (!drag.was && Math.min(...drag.region.box.slice(2)) < least) regions.pop();
  drag = null;
  render();
});

$("#add-region").addEventListener("click", () => {
  const [width, height] = size ?? [640, 360];
  regions.push({ kind: chosenKind(), box: [width / 4, height / 4, width / 2, height / 2].map(Math.round) });
  render();
  $("input", list.lastElementChild).focus();
});
slider.addEventListener("change", loadPicture);
