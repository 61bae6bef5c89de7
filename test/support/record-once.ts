// record-once.ts OUTPUT PROGRAM [ARGUMENT...]: records in a process of its own, then prints the outcome as JSON.
import { startRecording } from '../../electron/core/record/recording.ts';

const [output = '', program = '', ...args] = process.argv.slice(2);
const startedMs = performance.now();
const recording = await startRecording({
  program,
  args,
  output,
  overwrite: true,
  stdio: 'inherit',
  forwardSignals: true,
});
const outcome = await recording.finished;
console.log(
  JSON.stringify({ ...outcome, wallMs: performance.now() - startedMs, peakKiB: process.resourceUsage().maxRSS }),
);
