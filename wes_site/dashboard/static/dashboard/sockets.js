// A websocket that comes back by itself.

const RETRY_MS = 1000;
const STALE_PAGE = [4401, 4410]; // The login has ended, or the events that the page missed are pruned.

// `path` is asked anew for each attempt. With `silenceMs`, a socket that says nothing for so long counts as lost.
// So does one for which `isDead` says so.
export function keepListening(path, options) {
  const { onMessage, onChange, silenceMs, isDead } = options;
  const socket = new WebSocket(`${location.protocol === "https:" ? "wss" : "ws"}://${location.host}${path()}`);
  const watch = isDead && setInterval(() => isDead() && lost(), RETRY_MS / 2);
  let silence;
  const lost = () => {
    clearInterval(watch);
    clearTimeout(silence);
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
    onChange(false);
    setTimeout(() => keepListening(path, options), RETRY_MS);
  };
  const heard = () => {
    clearTimeout(silence);
    if (silenceMs) silence = setTimeout(lost, silenceMs);
  };
  heard();
  socket.onopen = () => onChange(true);
  socket.onclose = ({ code }) => (STALE_PAGE.includes(code) ? location.reload() : lost());
  socket.onmessage = (message) => {
    heard();
    onMessage(JSON.parse(message.data));
  };
}
