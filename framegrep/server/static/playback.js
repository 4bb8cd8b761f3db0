// Standing on a frame, stepping and playing. Browsers know nothing of frames, so the server says where each begins.

import { getFrame, superseding } from "./api.js";
import { Reel } from "./reel.js";

const LEAST_WIDTH = 1280; // of the still, so that it stays sharp when zoomed in on
const NUDGE = 0.002; // seconds: past a frame's edge and the server's rounding, and within the next frame

export class Playback {
  time = 0;
  frame = null; // the frame that it stands on; null while playing or on the way
  size = null;
  playing = false;
  busy = false;
  error = null; // there is no picture
  trouble = null; // there is a picture, but no video

  #video;
  // While the video stands, this canvas lies over it with the server's picture of the same frame. That is there before
  // a clip is, and is exact: Chromium now and then leaves a paused video showing the frame from before a seek.
  #cover;
  #source;
  #reel;
  #changed;
  #newMove = superseding();
  #listening = new AbortController();
  #arrival = Promise.resolve();
  #steps = 0;

  constructor(video, cover, source, changed) {
    [this.#video, this.#cover, this.#source, this.#changed] = [video, cover, source, changed];
    this.#reel = new Reel(video, source);
    const on = (type, listener) => video.addEventListener(type, listener, { signal: this.#listening.signal });
    const rolling = () => this.playing && !this.busy;
    on("timeupdate", () => rolling() && this.#set({ time: this.#reel.time ?? this.time }));
    on("ended", () => rolling() && (this.#reel.sequel === null ? this.pause() : this.#roll(this.#reel.sequel)));
    on("error", () => rolling() && this.#roll(this.time + 0.1));
    on("pause", () => rolling() && video.paused && !video.ended && !video.error && this.pause()); // by a media key
  }

  get stepping() {
    return this.#steps > 0;
  }

  /** Stands on the frame that is shown at this time. */
  show(time) {
    this.#set({ time, frame: null });
    return (this.#arrival = this.#stand(time));
  }

  /** Steps wait for each other, so that three quick presses are three frames. */
  step(direction) {
    if (this.playing) this.pause();
    this.#steps += 1;
    this.#arrival = this.#arrival
      .then(() => {
        if (!this.frame || this.#listening.signal.aborted) return;
        const time = direction > 0 ? this.frame.end + NUDGE : this.frame.time - NUDGE;
        if (time >= 0 && time < this.#end) return this.#stand(time);
      })
      .finally(() => (this.#steps -= 1));
  }

  play() {
    const atEnd = this.frame && this.frame.end + NUDGE >= this.#end;
    this.#roll(atEnd ? 0 : this.time + NUDGE);
  }

  pause() {
    const time = this.busy ? this.time : (this.#reel.time ?? this.time);
    // The very end of a video is the beginning of no frame.
    this.show(Math.max(Math.min(time - (this.#video.ended ? 0.02 : 0), this.#end - NUDGE), 0));
  }

  close() {
    this.#newMove();
    this.#listening.abort();
    this.#reel.close();
    this.#cover.hidden = true;
  }

  get #end() {
    return this.#source.kind === "live" ? Infinity : this.#source.duration || Infinity;
  }

  #set(values) {
    Object.assign(this, values);
    if (!this.#listening.signal.aborted) this.#changed();
  }

  #paint(picture, width, height) {
    Object.assign(this.#cover, { width, height, hidden: false });
    this.#cover.getContext("2d").drawImage(picture, 0, 0, width, height);
  }

  /** Resolves once the frame is known. The video follows, which may take the making of a clip. */
  async #stand(time) {
    const signal = this.#newMove();
    this.#set({ playing: false, busy: true, trouble: null });
    this.#video.pause();
    try {
      const width = Math.max(Math.ceil(this.#video.clientWidth * devicePixelRatio), LEAST_WIDTH);
      const frame = await getFrame(this.#source.name, time.toFixed(6), width, signal);
      const inside = frame.time + Math.min(Math.max((frame.end - frame.time) / 2, NUDGE), 0.02);
      const still = await createImageBitmap(frame.blob);
      signal.throwIfAborted();
      this.#paint(still, still.width, still.height);
      still.close();
      const moves = this.#source.kind !== "image";
      this.#set({ frame, time: frame.time, size: frame.size, error: null, busy: moves });
      if (moves) this.#follow(inside, signal);
    } catch (error) {
      // A step beyond what was recorded leaves the frame where it is.
      if (!signal.aborted) this.#set(this.frame ? { busy: false, trouble: error } : { busy: false, error });
    }
  }

  async #follow(time, signal) {
    try {
      await this.#reel.cue(time, signal);
      this.#set({ busy: false });
    } catch (error) {
      if (!signal.aborted) this.#set({ busy: false, trouble: error });
    }
  }

  async #roll(time) {
    const [signal, video] = [this.#newMove(), this.#video];
    if (this.#cover.hidden && video.readyState >= video.HAVE_CURRENT_DATA && !this.#reel.holds(time)) {
      this.#paint(video, video.videoWidth, video.videoHeight);
    }
    this.#set({ playing: true, busy: true, frame: null, trouble: null });
    try {
      await this.#reel.cue(time, signal);
      if (!this.#reel.holds(time + 0.02)) throw new Error("The recording ends here.");
      await video.play();
      signal.throwIfAborted();
      this.#cover.hidden = true;
      this.#set({ time, busy: false, error: null });
      this.#reel.prepareSequel(this.#source.kind === "live" ? Date.now() / 1000 : Infinity);
    } catch (error) {
      if (signal.aborted) return;
      await this.show(Math.max(this.time - 0.02, 0));
      this.#set({ trouble: error.status === 404 ? new Error("The recording ends here.") : error });
    }
  }
}
