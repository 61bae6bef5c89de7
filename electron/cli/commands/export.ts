import { constants } from 'node:os';
import { extname } from 'node:path';
import { type Command, Option } from 'commander';
import type { Subject } from '../../api/index.ts';
import { EXPORT_FORMATS, exportValues } from '../../core/export/index.ts';
import type { Document } from '../../core/query/index.ts';
import { UserError } from '../../core/user-error.ts';
import { ANY_FILE, viewDocument } from '../documents.ts';
import { examples, repeated } from '../options.ts';
import { tell } from '../output.ts';
import { addValueOptions, chosenMoment, chosenSide, chosenSubject, type ValueOptions } from '../value-options.ts';
import { certaintyText, counted } from '../words.ts';

type Format = (typeof EXPORT_FORMATS)[number];

const OTHER_EXTENSIONS = new Map<string, Format>([
  ['bin', 'raw'],
  ['h', 'c'],
]);
const CANCELLING_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

interface Options extends ValueOptions {
  output: string;
  format?: Format;
  symbol?: string[];
  force?: boolean;
}

function chosenFormat({ format, output }: Options): Format {
  const extension = extname(output).slice(1).toLowerCase();
  const chosen = format ?? EXPORT_FORMATS.find((name) => name === extension) ?? OTHER_EXTENSIONS.get(extension);
  if (!chosen) throw new UserError(`The name ${output} tells no format. Add --format ${EXPORT_FORMATS.join('|')}.`);
  return chosen;
}

/** Every symbol that has a value at the chosen moment. A line for each of the others goes to `leftOut`. */
async function capturedSymbols(document: Document, options: Options, leftOut: string[]): Promise<Subject[]> {
  const subjects: Subject[] = [];
  for (const { id, qualifiedName } of (await document.modules({})).flatMap(({ symbols }) => symbols)) {
    const subject: Subject = { kind: 'symbol', id, as: options.as };
    const certainty = (await document.value({ subject, at: chosenMoment(options) }))[chosenSide(options)];
    if (certainty.level === 'not captured') leftOut.push(`${qualifiedName} is left out: ${certaintyText(certainty)}`);
    else subjects.push(subject);
  }
  if (subjects.length === 0) throw new UserError('No symbol has a value to export. See `symscope symbols`.');
  return subjects;
}

/** A signal cancels the work, which removes its unfinished file, and then sets the exit status as a shell would. */
async function cancellable(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const controller = new AbortController();
  for (const name of CANCELLING_SIGNALS) process.once(name, () => controller.abort(name));
  try {
    await work(controller.signal);
  } catch (error) {
    if (!controller.signal.aborted) throw error;
    tell('Cancelled. Nothing was written.');
    process.exitCode = 128 + constants.signals[controller.signal.reason as (typeof CANCELLING_SIGNALS)[number]];
  }
}

function exportFile(file: string, options: Options): Promise<void> {
  const format = chosenFormat(options);
  const where = { at: chosenMoment(options), side: chosenSide(options) };
  return viewDocument(file, options, async (document) => {
    const leftOut: string[] = [];
    const subjects = options.symbol
      ? await Promise.all(options.symbol.map((expression) => chosenSubject(document, expression, options)))
      : await capturedSymbols(document, options, leftOut);
    const items = await Promise.all(subjects.map((subject) => document.exportItem({ subject, ...where })));
    await cancellable(async (signal) => {
      const { output: outputPath, force: overwrite } = options;
      const { sizeBytes, notes } = await exportValues({ format, outputPath, items, overwrite, signal });
      for (const { name, certainty } of items) {
        if (certainty.level !== 'exact') tell(`${name} is ${certaintyText(certainty)}`);
      }
      for (const note of [...leftOut, ...notes]) tell(note);
      tell(`Wrote ${outputPath} (${counted(sizeBytes, 'byte')}).`);
    });
  });
}

export function addExport(program: Command): void {
  const format = new Option('--format <format>', "the format (default: by the output's extension)");
  const command = program
    .command('export')
    .description('write values to a file')
    .argument('<file>', ANY_FILE)
    .requiredOption('-o, --output <file>', 'the file to write')
    .addOption(format.choices(EXPORT_FORMATS))
    .option('-s, --symbol <symbol>', 'what to write, as for `show`; repeats (default: every symbol)', repeated);
  addValueOptions(command)
    .option('-f, --force', 'replace an existing file')
    .addHelpText(
      'after',
      examples(
        'export run.symcap --format npy -o grid.npy --symbol grid --launch 12 --before',
        "export run.symcap -o rows.bin --symbol 'grid[2:4]'",
        'export run.symcap -o all.npz --launch 12',
      ),
    )
    .action(exportFile);
}
