// Each view is gzipped JSON, unpacked only when it is opened. Its text goes in as text, never as markup.
let views;

const make = (tag, className, textContent) => Object.assign(document.createElement(tag), { className, textContent });

async function unpack(index) {
  views ??= document.getElementById("views").textContent.split(",");
  try {
    const bytes = Uint8Array.from(atob(views[index]), (character) => character.charCodeAt(0));
    return await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  } catch {
    return { Checks: [["warn", "This trial's view is damaged. The score command makes it again."]] };
  }
}

// What comes before a line's words (a status, a time, or the space for one) is a column of its own.
function row(part, tone, text) {
  const width = { Checks: 12, Changes: 0 }[part] ?? (/^\s/.test(text) || /^[\d.]+ s /.test(text) ? 11 : 0);
  const line = make("div", tone, "");
  if (width) line.append(make("span", "gutter", text.slice(0, width).trim()));
  line.append(make("span", "", text.slice(width) || " "));
  return line;
}

async function show(index, into) {
  const parts = Object.entries(await unpack(index)).flatMap(([title, lines]) => {
    const block = make("div", `card lines ${title.toLowerCase()}`, "");
    for (const [tone, text] of lines) block.append(row(title, tone, text));
    return [make("h2", "", title), block];
  });
  into.replaceChildren(...parts);
}

const dialog = document.querySelector("dialog");
const links = [...document.querySelectorAll("a.trial")];
const current = () => links.findIndex((link) => link.hash === location.hash);

async function follow() {
  const link = links[current()];
  if (!link) return dialog.close();
  await show(link.hash.slice("#trial-".length), dialog.querySelector(".view"));
  document.getElementById("name").textContent = link.title;
  dialog.showModal();
  dialog.scrollTop = 0;
}

function step(by) {
  const link = dialog.open && links[current() + by];
  if (link) location.replace(link.hash);
}

document.getElementById("previous").addEventListener("click", () => step(-1));
document.getElementById("next").addEventListener("click", () => step(1));
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
dialog.addEventListener("close", () => current() >= 0 && location.replace("#closed"));
addEventListener("hashchange", follow);
const log = document.getElementById("log");
log ? show(0, log) : follow();
