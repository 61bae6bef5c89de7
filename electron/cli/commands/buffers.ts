import type { Command } from 'commander';
import type { BufferInfo } from '../../api/index.ts';
import { pages, requireCapture, viewDocument } from '../documents.ts';
import { examples, type JsonOption, jsonOption } from '../options.ts';
import { tell, writeJsonArray } from '../output.ts';
import { type Column, writeTable } from '../table.ts';

const COLUMNS: Column<BufferInfo>[] = [
  { title: 'NAME', cell: (row) => row.name },
  { title: 'ADDRESS', cell: (row) => row.address },
  { title: 'BYTES', cell: (row) => row.sizeBytes, alignRight: true },
  { title: 'ALLOCATION', cell: (row) => row.allocation + (row.pitchBytes ? `, pitch ${row.pitchBytes}` : '') },
  { title: 'FREED', cell: (row) => (row.freed ? 'yes' : 'no') },
  { title: 'NOTE', cell: (row) => row.skipped ?? '' },
];

function toJson({ name, address, sizeBytes, allocation, pitchBytes, context, freed, skipped }: BufferInfo): object {
  return { name, address, sizeBytes, allocation, pitchBytes, context, freed, skipped };
}

function listBuffers(file: string, { json }: JsonOption): Promise<void> {
  return viewDocument(file, {}, async (document, summary) => {
    requireCapture(summary);
    const batches = pages((window) => document.buffers(window));
    if (json) await writeJsonArray(batches, toJson);
    else if ((await writeTable(COLUMNS, batches)) === 0) {
      tell('This capture has no buffers. They are followed only under `symscope record --buffers`.');
    }
  });
}

export function addBuffers(program: Command): void {
  program
    .command('buffers')
    .description('list the allocations that `record --buffers` followed')
    .argument('<file>', 'a capture')
    .addOption(jsonOption())
    .addHelpText('after', examples('buffers run.symcap', 'show run.symcap buffer1 --as float --launch 3'))
    .action(listBuffers);
}
