// Each view is gzipped JSON, unpacked only when it is opened. Its text goes in as text, never as markup.
let views;

async function show(index, into) {
  views ??= document.getElementById("views").textContent.split(",");
  const bytes = Uint8Array.from(atob(views[index]), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const make = (tag, className, textContent) => Object.assign(document.createElement(tag), { className, textContent });
  const parts = Object.entries(await new Response(stream).json()).flatMap(([title, lines]) => {
    const block = make("pre", title === "Checks" ? "wrapped" : "", "");
    for (const [tone, text] of lines) block.append(make("div", tone, text || " "));
    return [make("h2", "", title), block];
  });
  into.replaceChildren(...parts);
}

const dialog = document.querySelector("dialog");

async function follow() {
  const index = location.hash.match(/^#trial-(\d+)$/)?.[1];
  const link = index && document.querySelector(`a[href="#trial-${index}"]`);
  if (!link) return dialog.close();
  await show(index, dialog.querySelector(".view"));
  document.getElementById("name").textContent = link.title;
  dialog.showModal();
  dialog.scrollTop = 0;
}

dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
dialog.addEventListener("close", () => location.hash.startsWith("#trial-") && location.replace("#closed"));
addEventListener("hashchange", follow);
const log = document.getElementById("log");
log ? show(0, log) : follow();
