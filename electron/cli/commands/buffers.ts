import type { Command } from 'commander';
import type { BufferInfo } from '../../api/index.ts';
import { pages, requireCapture, viewDocument } from '../documents.ts';
import { examples, type JsonOption, jsonOption } from '../options.ts';
import { tell, writeJsonArray } from '../output.ts';
import { type Column, writeTable } from '../table.ts';
import { sourceText } from '../words.ts';

const COLUMNS: Column<BufferInfo>[] = [
  { title: 'NAME', cell: (row) => row.name },
  { title: 'ALIAS', cell: (row) => (row.alias === row.name ? '' : row.alias) },
  { title: 'TYPE', cell: (row) => row.type ?? '' },
  { title: 'ADDRESS', cell: (row) => row.address },
  { title: 'BYTES', cell: (row) => row.sizeBytes, alignRight: true },
  { title: 'ALLOCATION', cell: (row) => row.allocation + (row.pitchBytes ? `, pitch ${row.pitchBytes}` : '') },
  { title: 'ALLOCATED AT', cell: (row) => sourceText(row.site) },
  {
    title: 'FREED',
    cell: ({ freed, freedAfterLaunch }) =>
      freed ? `after launch ${freedAfterLaunch}` : freed === null ? 'unknown' : 'no',
  },
  { title: 'KEPT', cell: (row) => row.kept },
  { title: 'NOTE', cell: (row) => (row.kept === 'nothing' ? (row.skipped ?? '') : '') },
];

function toJson({ id: _, ...buffer }: BufferInfo): object {
  return buffer;
}

function listBuffers(file: string, { json }: JsonOption): Promise<void> {
  return viewDocument(file, {}, async (document, summary) => {
    requireCapture(summary);
    const batches = pages((window) => document.buffers(window));
    if (json) await writeJsonArray(batches, toJson);
    else if ((await writeTable(COLUMNS, batches)) === 0) {
      tell('This capture has no buffers: no launch or copy reached one, or it holds only symbols.');
    } else for (const line of summary.buffersKept) tell(line);
  });
}

export function addBuffers(program: Command): void {
  program
    .command('buffers')
    .description('list the allocations that launches and copies reached')
    .argument('<file>', 'a capture')
    .addOption(jsonOption())
    .addHelpText('after', examples('buffers run.symcap', 'show run.symcap buffer1 --as float --launch 3'))
    .action(listBuffers);
}
