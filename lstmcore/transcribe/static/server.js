// Talking to the server.
"use strict";

const TOKEN = new URLSearchParams(location.search).get("token");
const GONE =
  "The server does not answer. Every confirmed line is saved. " +
  "Run the same command again, and open the address that it prints.";

const $ = (id) => document.getElementById(id);
const address = (path) => `${path}?token=${encodeURIComponent(TOKEN)}`;
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// Gets `path`, or posts `body` to it. An error's message is meant for the user.
async function ask(path, body) {
  const options = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    keepalive: path.startsWith("lines/"), // It is sent even if the tab is closed at once.
  };
  const response = await fetch(address(path), options).catch(() => null);
  const gone = !response || response.status === 403;
  tell("offline", gone ? GONE : "");
  if (gone) throw new Error("The server does not answer.");
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

// Shows a text in an element, or hides the element if there is none.
function tell(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
  $(id).hidden = !text;
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
