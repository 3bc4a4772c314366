// A CT's overlays. Each names the masks that it needs, and says what to draw from a slice of them:
//   washes: [colour, the strength from 0 to 1 at a pixel]
//   lines: [colour, the region that a pixel is in, or 0; and where its number goes, if anywhere]

const [TUMOUR, VESSEL] = [2, 3]; // As `records.scans.ct.Label`.
const FULL_DOUBT = 160;
const FEATURE_REACH_PX = 4; // A capsule lies just outside its lesion's outline.
const RGB = {
  yellow: [240, 228, 66], orange: [255, 110, 40], blue: [60, 160, 255], green: [0, 220, 140],
  pink: [240, 110, 200], white: [255, 255, 255],
};
const FEATURE_COLOURS = { aphe: RGB.orange, washout: RGB.blue, capsule: RGB.green };

function isNear(outlines, columns, at, numbers) {
  for (let down = -FEATURE_REACH_PX; down <= FEATURE_REACH_PX; down += 1) {
    const reach = FEATURE_REACH_PX - Math.abs(down);
    for (let across = -reach; across <= reach; across += 1) {
      if (numbers.includes(outlines[at + down * columns + across])) return true;
    }
  }
  return false;
}

const OVERLAYS = {
  Liver: {
    masks: ["labels"],
    lines: ({ labels }) => [[RGB.yellow, (at) => Number(labels[at] > 0)]],
  },
  Segments: {
    masks: ["labels", "territories"],
    legend: "Segments are the model's flat planes.",
    lines: ({ labels, territories }) => [[RGB.green, (at) => labels[at] && territories[at], "middle"]],
  },
  Lesions: {
    masks: ["labels", "outlines"], // Only the largest are numbered.
    lines: ({ labels, outlines }) => [[RGB.orange, (at) => outlines[at] || -(labels[at] === TUMOUR), "top"]],
  },
  Vessels: {
    masks: ["labels"],
    washes: ({ labels }) => [[RGB.blue, (at) => Number(labels[at] === VESSEL)]],
  },
  Uncertainty: {
    masks: ["uncertainty"],
    legend: "Pink: where the model was unsure.",
    washes: ({ uncertainty }) => [[RGB.pink, (at) => uncertainty[at] / FULL_DOUBT]],
  },
  "Suggested features": {
    masks: ["paint", "outlines"],
    legend: "Orange: arterial hyperenhancement. Blue: washout. Green: capsule. White line: the liver "
      + "they are measured against.",
    lines: ({ paint }, stack) => [[RGB.white, (at) => paint[at] & stack.parenchyma_bit]],
    washes: ({ paint, outlines }, stack) => stack.features.map(({ name, bit, numbers }) => [
      FEATURE_COLOURS[name],
      (at) => Number((paint[at] & bit) > 0 && isNear(outlines, stack.columns, at, numbers)),
    ]),
  },
};

const canOverlay = (stack, name) => OVERLAYS[name].masks.every((mask) => mask in stack.masks);

// The edges of a slice's regions as [x0, y0, x1, y1], and each region's middle and top, in pixels.
function traceRegions({ columns, rows }, regionAt) {
  const [edges, sums] = [[], new Map()];
  for (let y = 0, at = 0; y < rows; y += 1) {
    for (let x = 0; x < columns; x += 1, at += 1) {
      const region = regionAt(at);
      if (x && region !== regionAt(at - 1)) edges.push([x, y, x, y + 1]);
      if (y && region !== regionAt(at - columns)) edges.push([x, y, x + 1, y]);
      if (!region) continue;
      const sum = sums.get(region) ?? sums.set(region, { x: 0, y: 0, count: 0, top: y }).get(region);
      sum.x += x;
      sum.y += y;
      sum.count += 1;
    }
  }
  const places = [...sums].filter(([region]) => region > 0).map(([region, { x, y, count, top }]) => (
    { region, middle: [x / count, y / count], top: [x / count, top] }));
  return { edges, places };
}
