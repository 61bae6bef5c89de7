import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { type ExportFormat, type ExportItem, exportValues } from '../../../electron/core/export/index.ts';
import { select } from '../../../electron/core/types/index.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { bytesOf, readerOf, typeOf } from '../types/helpers.ts';

export function item(name: string, type: string, bytes: ArrayBufferView, path = '', header = ''): ExportItem {
  return { name, selection: select(typeOf(type, header), path), read: readerOf(bytesOf(bytes)) };
}

export async function exported(format: ExportFormat, ...items: ExportItem[]) {
  const path = join(scratchFolder(), `out.${format}`);
  return { path, ...(await exportValues({ format, outputPath: path, items })) };
}

let interpreter: string | undefined;

/** Runs Python with `np` and `path` defined, and gives what it printed. */
export function python(code: string, path: string) {
  interpreter ??= spawnSync('python3', ['-c', 'import numpy']).status === 0 ? 'python3' : '/usr/bin/python3';
  const program = `import csv, json, sys, numpy as np\npath = sys.argv[1]\n${code}`;
  return execFileSync(interpreter, ['-c', program, path], { encoding: 'utf8' }).trim();
}
