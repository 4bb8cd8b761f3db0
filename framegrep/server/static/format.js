// Writing times, names and amounts.

const pad = (number, digits = 2) => String(number).padStart(digits, "0");
const dateFormat = (options) => new Intl.DateTimeFormat(undefined, options);
const TIME = { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" };
const [timeOfDay, preciseTimeOfDay] = [dateFormat(TIME), dateFormat({ ...TIME, fractionalSecondDigits: 3 })];
const fullDay = dateFormat({ dateStyle: "full" });
const day = dateFormat({ day: "numeric", month: "short" });
const dayAndYear = dateFormat({ day: "numeric", month: "short", year: "numeric" });

/** Live sources tell Unix time, and no file is three years long. */
export const isDate = (time) => time > 1e8 && time < 1e12;

export const dayOf = (time) => fullDay.format(time * 1000);

/** A place in a file as 1:02:03, or a camera's time in the viewer's time zone. A precise one has no date. */
export function clock(time, { precise = false } = {}) {
  const milliseconds = Math.floor(time * 1000 + 0.01);
  if (isDate(time)) {
    const date = new Date(milliseconds);
    if (precise) return preciseTimeOfDay.format(date);
    const days = date.getFullYear() === new Date().getFullYear() ? day : dayAndYear;
    return `${days.format(date)}, ${timeOfDay.format(date)}`;
  }
  const seconds = Math.floor(milliseconds / 1000);
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const whole = `${hours ? `${hours}:${pad(minutes)}` : minutes}:${pad(seconds % 60)}`;
  return precise ? `${whole}.${pad(milliseconds % 1000, 3)}` : whole;
}

export function duration(seconds) {
  if (seconds < 9.95) return `${Number(seconds.toFixed(1))} s`;
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  if (seconds < 172800) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86400)} days`;
}

export const count = (number, noun, plural = `${noun}s`) =>
  `${number.toLocaleString()} ${number === 1 ? noun : plural}`;

const isPath = (name) => /^(\/|[A-Za-z]:\\)/.test(name);

export const shortName = (name) => (isPath(name) && name.split(/[/\\]/).findLast(Boolean)) || name;

export const folderOf = (name) => (isPath(name) ? name.slice(0, name.lastIndexOf(shortName(name))) : "");

/** The server's messages begin in lower case. One that begins with a name is left as it is. */
export function sentence(message) {
  const text = /^(?!framegrep)[a-z]+ /.test(message) ? message[0].toUpperCase() + message.slice(1) : message;
  return /[.!?]$/.test(text) ? text : `${text}.`;
}
