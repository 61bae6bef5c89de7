import type { Command } from 'commander';
import { type Outcome, startRecording } from '../../core/record/recording.ts';
import { defaultCaptureName, expandCaptureName } from '../capture-name.ts';
import { shortcomings, withDocument } from '../documents.ts';
import { examples, sizeInBytes } from '../options.ts';
import { tell } from '../output.ts';
import { addScopeOptions, agentSettings, type ScopeOptions } from '../recording-options.ts';
import { counted, shellWord, sizeText } from '../words.ts';

/**
 * A shell stops its loop only if the command really dies of these. Other signals become a status instead,
 * because a core dump of Symscope could replace the program's.
 */
const REPEATED_SIGNALS: NodeJS.Signals[] = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/** Nobody is watching, and fewer blocks keep a slow run's capture small. A crash of Symscope loses at most this much. */
const FLUSH_INTERVAL_MS = 500;

interface Options extends ScopeOptions {
  output?: string;
  force?: boolean;
  quiet?: boolean;
  keepLast?: number;
  rawStream?: string;
}

function summarise(name: string, { path, sizeBytes }: Outcome, { quiet, timingsOnly }: Options): Promise<void> {
  return withDocument(path, async (_, summary) => {
    const { launches, symbols, buffers, failures } = summary.counts;
    if (!quiet) {
      const contents = [counted(launches, 'launch', 'launches'), counted(symbols, 'symbol')];
      if (buffers > 0) contents.push(counted(buffers, 'buffer'));
      if (summary.processes.length > 1) contents.push(counted(summary.processes.length, 'process', 'processes'));
      tell(`Recorded ${contents.join(', ')} in ${name} (${sizeText(sizeBytes)}).`);
    }
    for (const { message } of summary.faults) tell(message);
    if (failures > 0) tell(`${counted(failures, 'CUDA call')} failed. See \`symscope events ${shellWord(name)}\`.`);
    for (const line of shortcomings(summary)) tell(line);
    if (summary.noSymbols && !timingsOnly) tell(summary.noSymbols.message);
  });
}

async function record(program: string, args: string[], options: Options): Promise<void> {
  const output = options.output === undefined ? defaultCaptureName(program) : expandCaptureName(options.output);
  const recording = await startRecording({
    program,
    args,
    output,
    overwrite: options.force,
    settings: agentSettings(options),
    rawStream: options.rawStream === undefined ? undefined : expandCaptureName(options.rawStream),
    keepLastBytes: options.keepLast,
    flushIntervalMs: FLUSH_INTERVAL_MS,
    stdio: 'inherit',
    forwardSignals: true,
    onNotice: ({ message }) => tell(message),
  });
  const outcome = await recording.finished;
  const { problem, notices, signal } = outcome;
  if (problem && !notices.some(({ message }) => message === problem.message)) tell(problem.message);
  // Whatever is wrong with the capture, the status stays the program's.
  if (outcome.saved) await summarise(output, outcome, options).catch((error: Error) => tell(error.message));

  process.exitCode = outcome.exitStatus;
  if (signal && REPEATED_SIGNALS.includes(signal)) process.kill(process.pid, signal);
  else if (signal) tell(`${program} was killed by ${signal}.`);
}

export function addRecord(program: Command): void {
  const command = program
    .command('record')
    .description('run a CUDA program and record its symbols before and after every kernel')
    .usage('[options] -- <program> [arguments...]')
    .argument('<program>', 'an unmodified program, or a script that starts one')
    .argument('[arguments...]', 'passed on as they are')
    .passThroughOptions()
    .option(
      '-o, --output <file>',
      'the capture; %r is the rank, %h the host, %p a process id (default: PROGRAM.symcap)',
    )
    .option('-f, --force', 'replace an existing capture')
    .option('-q, --quiet', 'leave out the summary, but not warnings')
    .option('--keep-last <size>', 'keep at most this much, from the end of the run', sizeInBytes)
    .option('--raw-stream <file>', "also save the agent's raw stream, for bug reports and tests");
  addScopeOptions(command)
    .addHelpText(
      'after',
      examples(
        'record -- ./solver --steps 100',
        "record -o run.symcap --kernel 'relax*' --launches 100-200 -- ./solver",
        'record --buffers --buffer-budget 2G -- python train.py',
      ),
    )
    .action(record);
}
