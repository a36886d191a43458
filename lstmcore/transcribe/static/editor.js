// The image of a line above its text, in which marks stay with their characters.
"use strict";

const IMAGE_HEIGHT = { least: 56, most: 88 };
const FONT_SIZE = { least: 18, most: 38 };
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;

const within = ({ least, most }, value) => Math.min(Math.max(value, least), most);

// As most of its words run, so that a number or a foreign name at the start does not decide.
function directionOf(text, otherwise) {
  const firstLetters = text.split(" ").flatMap((word) => word.match(/\p{L}/u) ?? []);
  const excess = firstLetters.reduce((sum, one) => sum + (RIGHT_TO_LEFT.test(one) ? 1 : -1), 0);
  return excess > 0 ? "rtl" : excess < 0 ? "ltr" : otherwise;
}

function piecesAsNodes(pieces) {
  return pieces.map(([text, marked]) => (marked ? element("mark", {}, text) : text));
}

const editor = {
  field: $("text"),
  image: null,
  before: "",
  marks: [], // [start, end] in the text
  usualDirection: "ltr",

  get text() {
    return this.field.value;
  },

  show(image, pieces) {
    this.image = image;
    this.before = "";
    this.marks = [];
    for (const [text, marked] of pieces) {
      if (marked) this.marks.push([this.before.length, this.before.length + text.length]);
      this.before += text;
    }
    this.field.value = this.before;
    $("strip").replaceChildren(image);
    this.draw();
    this.fit();
    this.field.focus({ preventScroll: true });
  },

  // Makes the text about as wide as the image, so that each word stands under its picture.
  fit() {
    if (!this.image?.naturalWidth) return;
    const aspect = this.image.naturalWidth / this.image.naturalHeight;
    const room = $("strip").clientWidth - 28;
    const pen = new OffscreenCanvas(1, 1).getContext("2d");
    pen.font = `100px ${getComputedStyle(this.field).fontFamily}`;
    const ems = pen.measureText(this.text).width / 98; // The image has a margin.
    const height = Math.min(within(IMAGE_HEIGHT, (ems * FONT_SIZE.most) / aspect), room / aspect);
    this.image.style.height = `${height}px`;
    const size = within(FONT_SIZE, (height * aspect) / ems);
    $("field").style.fontSize = $("reading").style.fontSize = `${size}px`;
  },

  draw() {
    const pieces = [];
    let done = 0;
    for (const [start, end] of this.marks) {
      pieces.push([this.text.slice(done, start), false], [this.text.slice(start, end), true]);
      done = end;
    }
    $("backdrop").replaceChildren(...piecesAsNodes(pieces), this.text.slice(done));
    const direction = directionOf(this.text, this.usualDirection);
    for (const id of ["strip", "field", "reading"]) $(id).dir = direction;
  },

  // Moves the marks with the text around them, and drops those that were typed over.
  edited() {
    if (this.text.includes("\n")) {
      const caret = this.field.selectionEnd;
      this.field.value = this.text.replaceAll("\n", " ");
      this.field.setSelectionRange(caret, caret);
    }
    const [before, after] = [this.before, this.text];
    const shorter = Math.min(before.length, after.length);
    const behindCaret = Math.min(shorter, after.length - this.field.selectionEnd);
    let [head, tail] = [0, 0];
    while (tail < behindCaret && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
    while (head < shorter - tail && before[head] === after[head]) head++;
    const [end, growth] = [before.length - tail, after.length - before.length];
    this.marks = this.marks.flatMap(([first, last]) => {
      if (last <= head && first < head) return [[first, last]];
      return first >= end && last > head ? [[first + growth, last + growth]] : [];
    });
    this.before = after;
    this.draw();
  },

  // Types as the keyboard would, so that it can be undone.
  type(text) {
    this.field.focus({ preventScroll: true });
    document.execCommand("insertText", false, text);
  },

  // Selects the next mark, going round, or the previous one. Tells whether there is one.
  selectMark(backwards) {
    const { selectionStart: from, selectionEnd: to } = this.field;
    const others = this.marks.filter(([start, end]) => start !== from || end !== to);
    const mark = backwards
      ? others.findLast(([, end]) => end <= from)
      : (others.find(([start]) => start >= to) ?? this.marks[0]);
    if (mark) this.field.setSelectionRange(...mark);
    return Boolean(mark);
  },

  get isOneRow() {
    return $("backdrop").clientHeight < 2 * parseFloat(getComputedStyle(this.field).lineHeight) + 8;
  },
};

editor.field.addEventListener("input", () => editor.edited());
addEventListener("resize", () => editor.fit());
