// record-once.ts OUTPUT PROGRAM [ARGUMENT...]: records in a process of its own, then prints the outcome as JSON.
import { startRecording } from '../../electron/core/record/recording.ts';

const [output = '', program = '', ...args] = process.argv.slice(2);
const startedMs = performance.now();
const startedCpu = process.cpuUsage();
const recording = await startRecording({
  program,
  args,
  output,
  overwrite: true,
  stdio: 'inherit',
  forwardSignals: true,
});
const outcome = await recording.finished;
const { user, system } = process.cpuUsage(startedCpu);
const cost = {
  wallMs: performance.now() - startedMs,
  cpuMs: (user + system) / 1000,
  peakKiB: process.resourceUsage().maxRSS,
};
console.log(JSON.stringify({ ...outcome, ...cost }));
