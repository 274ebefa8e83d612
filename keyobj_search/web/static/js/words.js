// Times and counts as people read them.

/** H:MM:SS.ss, as the command line prints and takes it. */
export function clock(time) {
  const hundredths = Math.round(time * 100);
  const minutes = Math.floor(hundredths / 6000);
  const seconds = ((hundredths % 6000) / 100).toFixed(2).padStart(5, "0");
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${seconds}`;
}

/** Seconds, or NaN. */
export const parseClock = (text) =>
  /^\s*(\d+:){0,2}\d+(\.\d*)?\s*$/.test(text)
    ? text.split(":").reduce((sum, part) => sum * 60 + +part, 0)
    : NaN;

export function length(seconds) {
  const whole = Math.round(seconds);
  if (whole < 60) return `${+seconds.toFixed(1)} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor((whole % 3600) / 60)} min`;
}

export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
export const baseName = (path) => path.split(/[\\/]/).pop();
