// What the <video> holds: the original file if the browser can play it, else one short clip after another.

import { apiUrl, request } from "./api.js";

const CLIP = 10; // seconds
const LEAD = 2; // a clip begins this long before the frame, so that stepping back needs no new one
const SLACK = 0.25; // a clip that is this much short is whole

/** Resolves on the video's next event of this type. */
function next(video, type, signal) {
  const done = new AbortController();
  const options = { signal: done.signal };
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    video.addEventListener(type, resolve, options);
    video.addEventListener("error", () => reject(new Error("This browser cannot play the video.")), options);
    signal.addEventListener("abort", () => reject(signal.reason), options);
  }).finally(() => done.abort());
}

export class Reel {
  #video;
  #source;
  #direct;
  #part = null; // the period that is loaded
  #coming = null; // the clip that is being fetched

  constructor(video, source) {
    this.#video = video;
    this.#source = source;
    this.#direct = Boolean(source.direct);
  }

  /** The source's time at the video's position, or null while nothing is loaded. */
  get time() {
    return this.#part && this.#part.start + this.#video.currentTime;
  }

  /** Where playing goes on after what is loaded, or null if that reaches the end. */
  get sequel() {
    const { kind, duration } = this.#source;
    return !this.#part || this.#direct || (kind !== "live" && this.#part.end > duration - 0.02) ? null : this.#part.end;
  }

  holds(time) {
    return this.#part !== null && !this.#video.error && this.#part.start <= time && time < this.#part.end;
  }

  /** Makes the video stand at this time of the source. */
  async cue(time, signal) {
    if (this.#part && this.#video.error) this.#direct = false;
    try {
      if (!this.holds(time)) await (this.#direct ? this.#loadOriginal(signal) : this.#loadClip(time, signal));
      this.#video.currentTime = time - this.#part.start;
      await next(this.#video, "seeked", signal);
    } catch (error) {
      if (signal.aborted || !this.#direct) throw error;
      [this.#direct, this.#part] = [false, null];
      await this.cue(time, signal);
    }
  }

  /** Has the next clip made while this one plays. Of a camera, only what has been recorded by now can be had. */
  prepareSequel(recordedUntil = Infinity) {
    const start = this.sequel;
    if (start !== null && start + CLIP < recordedUntil) this.#fetchClip(start, start);
  }

  close() {
    this.#coming?.controller.abort();
    this.#setSource(null);
    this.#video.load();
  }

  async #loadOriginal(signal) {
    await this.#mount(apiUrl("media", { source: this.#source.name }), signal);
    this.#part = { start: 0, end: Infinity };
  }

  async #loadClip(time, signal) {
    const clip = this.#fetchClip(time, Math.max(time - LEAD, 0));
    const blob = await clip.blob;
    signal.throwIfAborted();
    this.#coming = null;
    await this.#mount(URL.createObjectURL(blob), signal);
    const end = clip.start + this.#video.duration;
    this.#part = { start: clip.start, end: end > clip.end - SLACK ? clip.end : end };
  }

  #fetchClip(time, start) {
    if (this.#coming && this.#coming.start <= time && time < this.#coming.end) return this.#coming;
    this.#coming?.controller.abort();
    const [controller, end] = [new AbortController(), start + CLIP];
    const url = apiUrl("clip", { source: this.#source.name, start: start.toFixed(6), end: end.toFixed(6) });
    const blob = request(url, { signal: controller.signal }).then((response) => response.blob());
    const clip = (this.#coming = { start, end, blob, controller });
    blob.catch(() => this.#coming === clip && (this.#coming = null));
    return clip;
  }

  async #mount(url, signal) {
    this.#setSource(url);
    await next(this.#video, "loadedmetadata", signal);
    // A browser that lacks the video codec may play the sound alone, and report no error.
    if (!this.#video.videoWidth) throw new Error("This browser cannot play the video.");
  }

  #setSource(url) {
    this.#part = null;
    if (this.#video.src.startsWith("blob:")) URL.revokeObjectURL(this.#video.src);
    if (url) this.#video.src = url;
    else this.#video.removeAttribute("src");
  }
}
