// Times the listing of a large CUDA library, each run in a new process. Fails if a target is missed.
// Usage: npx tsx test/bench/list-binary.ts LIBRARY   (such as libcusparse.so or libcublasLt.so from the toolkit)
import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describeBinary } from '../../electron/core/binary/index.ts';

const MIN_LIBRARY_MB = 100;
const TARGET_MS = 3000;
const TARGET_MB = 300;
const RUNS = 5;

interface Sample {
  /** Both are of the whole process, Node's start included. */
  elapsedMs: number;
  peakMb: number;
  modules: number;
  symbols: number;
}

const [library, mode] = process.argv.slice(2);
if (library === undefined || statSync(library).size < MIN_LIBRARY_MB * 1e6) {
  console.error(`Name a CUDA library of ${MIN_LIBRARY_MB} MB or more.`);
  process.exit(2);
}

if (mode === '--once') {
  const { modules } = await describeBinary(library);
  const sample: Sample = {
    elapsedMs: performance.now(),
    peakMb: (process.resourceUsage().maxRSS * 1024) / 1e6,
    modules: modules.length,
    symbols: modules.reduce((sum, module) => sum + module.symbols.length, 0),
  };
  console.log(JSON.stringify(sample));
} else {
  const args = [...process.execArgv, fileURLToPath(import.meta.url), library, '--once'];
  const samples = Array.from(
    { length: RUNS },
    (): Sample => JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8' })),
  );
  const timesMs = samples.map((sample) => Math.round(sample.elapsedMs)).sort((a, b) => a - b);
  const medianMs = timesMs[Math.floor(RUNS / 2)] ?? Number.NaN;
  const peakMb = Math.round(Math.max(...samples.map((sample) => sample.peakMb)));
  console.log(
    `${Math.round(statSync(library).size / 1e6)} MB, ${samples[0]?.modules} modules, ${samples[0]?.symbols} symbols`,
  );
  console.log(`time: median ${medianMs} ms of ${timesMs.join(', ')} (target ${TARGET_MS})`);
  console.log(`peak resident memory: ${peakMb} MB (target ${TARGET_MB})`);
  process.exitCode = medianMs < TARGET_MS && peakMb < TARGET_MB ? 0 : 1;
}
