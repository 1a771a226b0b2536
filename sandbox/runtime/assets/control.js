// The page for people. Its own query string carries the token, if there is one.
const $ = (id) => document.getElementById(id);
const screen = $("screen");
let socket, page;

function address(path) {
  const url = new URL(path, location);
  new URLSearchParams(location.search).forEach((value, name) => url.searchParams.set(name, value));
  return url;
}

async function call(path, method = "GET") {
  const answer = await (await fetch(address(path), { method })).json();
  if (answer.ok === false) throw new Error(answer.error);
  return answer;
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

// Redrawing what has not changed would drop the reader's selection.
function show(id, children) {
  const next = element("div", "", ...children);
  if (next.innerHTML !== $(id).innerHTML) $(id).replaceChildren(...next.children);
}

function changes([table, { added, changed, removed }]) {
  const line = (kind, title, parts) => element("li", kind, element("b", "", title), parts.join(", "));
  const cells = (row) => Object.entries(row).map(([name, cell]) => `${name}: ${JSON.stringify(cell)}`);
  const edits = ({ before, after }) =>
    Object.keys(after)
      .filter((name) => JSON.stringify(before[name]) !== JSON.stringify(after[name]))
      .map((name) => `${name}: ${JSON.stringify(before[name])} → ${JSON.stringify(after[name])}`);
  return [
    ...added.map((row) => line("added", `+ ${table}`, cells(row))),
    ...changed.map((change) => line("changed", `~ ${table} ${change.key}`, edits(change))),
    ...removed.map((row) => line("removed", `− ${table}`, cells(row))),
  ];
}

function request({ method, url, status, served, note, gaps }) {
  const where = served === "external" ? url : url.replace(/^\w+:\/\/[^/]*/, "");
  const remark = element("div", "none", note ?? (gaps ? `Not recorded: ${gaps.join(", ")}` : ""));
  const cells = [[status], [method], [where.slice(0, 200), remark], [served]];
  return element("tr", served, ...cells.map((cell) => element("td", "", ...cell)));
}

async function refresh() {
  try {
    const [health, diff, log] = await Promise.all([call("health"), call("diff"), call("log?last=500")]);
    document.title = `${($("app").textContent = health.app)} · sandbox`;
    $("status").textContent = health.replay_only
      ? "Replay only: writes are answered as recorded and change nothing."
      : `A copy with ${health.endpoints} recorded endpoints.`;
    const lines = Object.entries(diff).flatMap(changes).slice(0, 500);
    show("diff", lines.length ? lines : [element("li", "none", "Nothing has changed.")]);
    const wanted = log.filter((entry) => $("files").checked || entry.served !== "static");
    show("log", wanted.reverse().map(request));
    if (!socket && health.browser) watch();
  } catch (error) {
    $("status").textContent = `The copy does not answer. ${error.message}`;
  }
}

function watch() {
  socket = new WebSocket(address("live").href.replace("http", "ws"));
  socket.onclose = () => (socket = null);
  socket.onmessage = ({ data }) => {
    const news = JSON.parse(data);
    if (news.picture) {
      page = news.page;
      screen.src = `data:image/jpeg;base64,${news.picture}`;
      $("dark").hidden = !(screen.hidden = false);
      return;
    }
    if (document.activeElement !== $("address")) $("address").value = news.url;
    $("dialog").hidden = !news.dialog;
    $("question").textContent = news.dialog?.message || "Leave this page?";
    $("answer").hidden = news.dialog?.type !== "prompt";
    $("answer").value = news.dialog?.defaultPrompt ?? "";
  };
}

function send(method, params = {}) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify([method, params]));
}

const modifiers = (event) => event.altKey | (event.ctrlKey << 1) | (event.metaKey << 2) | (event.shiftKey << 3);

const mouse = (type) => (event) => {
  event.preventDefault();
  if (type === "mousePressed") screen.focus({ preventScroll: true });
  const scale = page.deviceWidth / screen.clientWidth;
  const clicks = type === "mousePressed" || type === "mouseReleased";
  send("Input.dispatchMouseEvent", {
    type,
    x: event.offsetX * scale,
    y: event.offsetY * scale,
    button: clicks || event.buttons ? ["left", "middle", "right"][event.button] : "none",
    buttons: event.buttons,
    clickCount: event.detail,
    deltaX: event.deltaX,
    deltaY: event.deltaY,
    modifiers: modifiers(event),
  });
};

const key = (type) => (event) => {
  const shortcut = (event.ctrlKey && !event.altKey) || event.metaKey;
  if (shortcut && event.key === "v") return; // The paste event brings the text.
  event.preventDefault();
  const text = event.key === "Enter" ? "\r" : [...event.key].length === 1 ? event.key : "";
  send("Input.dispatchKeyEvent", {
    type,
    key: event.key,
    code: event.code,
    windowsVirtualKeyCode: event.keyCode,
    text: type === "keyDown" && !shortcut ? text : "",
    modifiers: modifiers(event),
  });
};

screen.onmousedown = mouse("mousePressed");
screen.onmouseup = mouse("mouseReleased");
screen.onmousemove = mouse("mouseMoved");
screen.onwheel = mouse("mouseWheel");
screen.oncontextmenu = (event) => event.preventDefault();
screen.onkeydown = key("keyDown");
screen.onkeyup = key("keyUp");
document.onpaste = ({ clipboardData }) => {
  if (document.activeElement === screen) send("Input.insertText", { text: clipboardData.getData("text") });
};
$("back").onclick = () => send("back");
$("reload").onclick = () => send("Page.reload");
$("bar").onsubmit = (event) => {
  event.preventDefault();
  send("Page.navigate", { url: $("address").value });
  screen.focus();
};
$("dialog").onsubmit = (event) => {
  event.preventDefault();
  const accept = event.submitter.value === "accept";
  send("Page.handleJavaScriptDialog", { accept, promptText: $("answer").value });
};
$("files").onchange = refresh;
$("reset").onclick = async ({ target }) => {
  target.disabled = true;
  await call("reset", "POST").finally(() => (target.disabled = false));
  refresh();
};

for (;;) {
  if (!document.hidden) await refresh();
  await new Promise((wake) => setTimeout(wake, 1000));
}
