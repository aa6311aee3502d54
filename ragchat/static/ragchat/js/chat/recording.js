// Records the microphone, and makes of it the WAV file that the server takes.

const RATE = 16_000;
const PROBLEMS = {
  NotAllowedError: "The microphone is blocked. Allow it in your browser’s settings for this site.",
  NotFoundError: "No microphone was found.",
};

/** Gives `stop()`, and `ended`: the sound, also if the microphone is unplugged first. */
export async function record() {
  if (!isSecureContext) throw new Error("Your browser allows the microphone only over HTTPS. Tell an admin.");
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true }).catch(({ name }) => {
    throw new Error(PROBLEMS[name] ?? "The microphone could not be started. Another program may be using it.");
  });
  const recorder = new MediaRecorder(stream);
  const ended = new Promise((resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)));
  ended.then(() => stream.getTracks().forEach((track) => track.stop()));
  recorder.start();
  return { ended, stop: () => recorder.stop() };
}

/** A recording that was too short to hold any sound gives an empty file. */
export async function asWav(sound, maxSeconds) {
  const samples = await monoSamples(sound, maxSeconds).catch(() => []);
  const pcm = Int16Array.from(samples, (sample) => Math.max(-1, Math.min(1, sample)) * 0x7fff);
  const [long, short] = [(...values) => Uint32Array.from(values), (...values) => Uint16Array.from(values)];
  const format = [long(16), short(1, 1), long(RATE, RATE * 2), short(2, 16)]; // PCM, one channel
  const parts = ["RIFF", long(36 + pcm.byteLength), "WAVEfmt ", ...format, "data", long(pcm.byteLength), pcm];
  return new Blob(parts, { type: "audio/wav" });
}

/** Decoding resamples it, and playing it into one channel mixes it down. */
async function monoSamples(sound, maxSeconds) {
  const buffer = await new OfflineAudioContext(1, 1, RATE).decodeAudioData(await sound.arrayBuffer());
  const context = new OfflineAudioContext(1, Math.min(buffer.length, maxSeconds * RATE), RATE);
  const source = new AudioBufferSourceNode(context, { buffer });
  source.connect(context.destination);
  source.start();
  return (await context.startRendering()).getChannelData(0);
}
