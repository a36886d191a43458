// All that surrounds the line: counts, palette, page, model and the lines just saved.
"use strict";

const IS_MAC = /Mac|iP/.test(navigator.platform);
const MODIFIER = IS_MAC ? "Ctrl+" : "Alt+"; // The other one types characters or switches tabs.
const RECENT_LINES = 4;

const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

const codeOf = (text) => text.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");

// A character that no installed font has looks like one that Unicode leaves unassigned.
function hasGlyph(text) {
  const drawn = (characters) => {
    const pen = new OffscreenCanvas(40, 40).getContext("2d");
    pen.font = `24px ${getComputedStyle(editor.field).fontFamily}`;
    pen.fillText(characters, 12, 30);
    return pen.getImageData(0, 0, 40, 40).data.join();
  };
  return drawn(text) !== drawn("\u0378");
}

const panels = {
  status: null,

  update(status) {
    const before = this.status;
    this.status = status;
    document.body.className = status.mode;
    editor.usualDirection = status.right_to_left ? "rtl" : "ltr";
    if (JSON.stringify(status.palette) !== JSON.stringify(before?.palette)) this.drawPalette();
    this.drawTally();
    this.drawModel();
    tell("folder", status.saved_in);
    $("problems-panel").hidden = !status.problems.length;
    if (status.problems.length !== before?.problems.length) {
      $("problems").replaceChildren(...status.problems.map((text) => element("li", {}, text)));
    }
    $("reopen").hidden = !status.skipped;
    tell("finished-text", status.found ? this.nextStep() : this.whyNone());
  },

  nextStep() {
    const { skipped, obstacle } = this.status;
    const left = skipped ? `You skipped ${counted(skipped, "line")}. ` : "";
    return `${left}Everything is saved.${obstacle ? "" : " Retrain to make the model learn from it."}`;
  },

  whyNone() {
    return this.status.mode === "scans"
      ? "No line of text was found. Check that the scans are upright and show dark print."
      : "The model agrees with every transcription that it looked at.";
  },

  drawTally() {
    const { mode, confirmed, skipped, found, pages, checked, corrected, excluded } = this.status;
    const [first, ...others] =
      mode === "scans"
        ? [
            `${counted(confirmed, "line")} confirmed`,
            skipped && `${skipped} skipped`,
            `${found.toLocaleString("en")} found in ${pages[0] < pages[1] ? `${pages[0]} of ` : ""}` +
              counted(pages[1], "image"),
          ]
        : [
            `${checked} of ${counted(found, "line")} checked`,
            corrected && `${corrected} corrected`,
            excluded && `${excluded} excluded`,
            skipped && `${skipped} skipped`,
          ];
    const rest = others.flatMap((part) => (part ? ` · ${part}` : [])).join("");
    if ($("tally").textContent !== first + rest) {
      $("tally").replaceChildren(element("strong", {}, first), rest);
    }
  },

  drawPalette() {
    const buttons = this.status.palette.map(({ text, face, name }, place) =>
      element(
        "button",
        { title: name, onclick: () => editor.type(text) },
        hasGlyph(text) ? face : element("code", {}, codeOf(text)),
        place < 10 ? element("small", {}, `${MODIFIER}${(place + 1) % 10}`) : "",
      ),
    );
    $("palette").replaceChildren(...buttons);
    $("no-glyphs").hidden = !$("palette").querySelector("code");
  },

  drawModel() {
    const { mode, training, result, obstacle } = this.status;
    const running = training.state === "running";
    $("running").hidden = !running;
    $("retrain").hidden = running;
    $("retrain").disabled = Boolean(obstacle);
    tell("failure", training.state === "failed" ? training.messages.join("\n") : "");
    if (running) {
      if (training.percent === undefined) $("progress").removeAttribute("value");
      else $("progress").value = training.percent;
      tell("step", `${training.step}…${training.left ? ` ${training.left} left` : ""}`);
    }
    const advice = {
      scans: {
        running: "You can go on transcribing meanwhile.",
        done: "The remaining drafts now come from the new model.",
        other: "The model learns from your lines, and drafts the rest anew.",
      },
      suspects: {
        running: "Corrections wait until it is done.",
        done: "The list now comes from the new model.",
        other: "Runs the training again, with your corrections.",
      },
    }[mode];
    tell("advice", (!running && obstacle) || (advice[training.state] ?? advice.other));
    $("result").hidden = !result || running;
    if (!result) return;
    tell("before", result.start_cer === null ? "" : `${result.start_cer.toFixed(1)} → `);
    tell("after", result.cer.toFixed(1));
    const others = counted(result.validation, "validation line");
    const range = result.interval.map((rate) => rate.toFixed(1)).join(" and ");
    const basis = `Trained on ${counted(result.training, "line")}, and measured on ${others}.`;
    tell("basis", `${basis} The true figure is likely between ${range}.`);
    const gains = result.start_cer === null || result.cer < result.start_cer;
    $("after").className = gains ? "gain" : "";
    tell("no-gain", gains ? "" : "These lines show no gain over the first model yet.");
    tell("model", result.model);
  },

  showPage(card) {
    $("context").hidden = !card?.page;
    if (!card?.page) return;
    const [left, top, right, bottom] = card.box.map((share) => 100 * share);
    const place = { left, top, width: right - left, height: bottom - top };
    for (const side in place) $("box").style[side] = `${place[side]}%`;
    $("page").src = address(`pages/${card.page}.jpg`);
    if ($("page").complete) this.centreLine();
  },

  centreLine() {
    const [box, view] = [$("box"), $("window")];
    view.scrollTop = box.offsetTop + (box.offsetHeight - view.clientHeight) / 2;
  },

  // Takes [key, [state, text]] for each line, the latest last.
  showRecent(decisions, open) {
    const rejected = this.status.mode === "scans" ? "not a line" : "excluded";
    const rows = decisions.slice(-RECENT_LINES).map(([key, [state, text]]) => {
      const [sign, words] = { confirmed: ["✓", text], rejected: ["×", rejected] }[state];
      const dir = directionOf(words, "ltr");
      const button = element(
        "button",
        { className: state, title: "Open this line again", onclick: () => open(key) },
        element("span", { className: "sign" }, sign),
        element("span", { className: "words", dir }, words),
      );
      return element("li", {}, button);
    });
    $("recent").replaceChildren(...rows.reverse());
    $("recent-panel").hidden = !rows.length;
  },
};

for (const place of document.querySelectorAll(".modifier")) place.textContent = MODIFIER;
$("report").href = address("report");
$("page").onload = () => panels.centreLine();
new ResizeObserver(() => panels.centreLine()).observe($("sheet"));
addEventListener("resize", () => panels.centreLine());
$("zoom").onclick = () => {
  $("zoom").textContent = $("window").classList.toggle("whole") ? "Closer" : "Whole page";
  panels.centreLine();
  $("context").scrollIntoView({ block: "nearest" });
};
$("edit-palette").onclick = () => {
  $("palette-editor").hidden = !$("palette-editor").hidden;
  $("palette-text").value = panels.status.palette.map((entry) => entry.spelling).join(" ");
  $("palette-text").focus();
};
