import { type Command, InvalidArgumentError } from 'commander';
import { attachToProcess } from '../../core/live/attach.ts';
import { defaultCaptureName, expandCaptureName } from '../capture-name.ts';
import { addCaptureOptions, type CaptureFlags, captureOptions, stopAtBreaks, tellOutcome } from '../capturing.ts';
import { examples, positiveNumber } from '../options.ts';
import { tell } from '../output.ts';

const DETACHING_SIGNALS: NodeJS.Signals[] = ['SIGINT', 'SIGTERM', 'SIGHUP'];
/** Node's timers take no more. */
const MAX_SECONDS = 2_000_000;

interface Options extends CaptureFlags {
  duration?: number;
}

function seconds(text: string): number {
  const number = /^(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text) : 0;
  if (number <= 0 || number > MAX_SECONDS)
    throw new InvalidArgumentError('Give a number of seconds, such as 5 or 0.5.');
  return number;
}

async function attach(pid: number, options: Options): Promise<void> {
  let name = options.output === undefined ? '' : expandCaptureName(options.output);
  const recording = await attachToProcess({
    ...(await captureOptions(options)),
    pid,
    output: ([program = 'process']) => {
      name ||= defaultCaptureName(`${program}-${pid}`, {});
      return name;
    },
  });
  const detach = (): void => recording.stop();
  // A second signal ends Symscope at once, which detaches too.
  for (const signal of DETACHING_SIGNALS) process.once(signal, detach);
  const timer = options.duration === undefined ? undefined : setTimeout(detach, options.duration * 1000);
  if (!options.quiet) tell(`Attached to process ${pid}. Ctrl-C detaches and leaves it running.`);
  const tellOfBreaks = stopAtBreaks(recording);

  const outcome = await recording.finished;
  clearTimeout(timer);
  for (const signal of DETACHING_SIGNALS) process.off(signal, detach);
  tellOfBreaks();
  await tellOutcome(name, outcome, options);
  if (outcome.problem) process.exitCode = 1;
}

export function addAttach(program: Command): void {
  const command = program
    .command('attach')
    .description('record a process that is running already, then leave it running')
    .argument('<pid>', 'one that `symscope ps` lists', positiveNumber)
    .option('--duration <seconds>', 'detach after this long', seconds);
  addCaptureOptions(command, 'PROGRAM-PID.symcap')
    .addHelpText('after', examples('attach 4242 --duration 5', "attach 4242 --stop-when 'nonfinite(grid)'"))
    .action(attach);
}
