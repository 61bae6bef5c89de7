import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { installRoot } from '../core/platform/paths.ts';

/** Sorted paths, relative to the root, of what is under these folders and matches. */
export function sourceFiles(folders: string[], pattern: RegExp, root: string = installRoot): string[] {
  return folders
    .filter((folder) => existsSync(join(root, folder)))
    .flatMap((folder) =>
      readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' }).map((file) => join(folder, file)),
    )
    .filter((path) => pattern.test(path))
    .sort();
}

export const CPP_FILE: RegExp = /\.(c|cpp|h|cu|cuh)$/;

/** What a C++ file includes with quotes, which the project keeps for its own headers. */
export function quotedIncludes(text: string): string[] {
  return [...text.matchAll(/^\s*#\s*include\s*"([^"]+)"/gm)].map((match) => match[1] ?? '');
}
