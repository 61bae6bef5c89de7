import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { findImportProblems } from '../../../electron/tools/checks/imports.ts';
import { scratchFolder } from '../../support/scratch.ts';

function problemsIn(files: Record<string, string>) {
  const root = scratchFolder();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  return findImportProblems(root);
}

test('passes imports that go the right way', () => {
  expect(
    problemsIn({
      'renderer/App.tsx': "import type { A } from '../electron/api/index.ts'; import 'react'; export const a = <p />;",
      'renderer/vite.config.ts': "import 'node:path';",
      'electron/cli/a.ts': "import '../core/b.ts'; // import '../main/c.ts';",
      'native/agent/a.cpp': '#include "wire/b.h"\n#include "generated.h"\n',
      'native/wire/b.h': '',
    }),
  ).toEqual([]);
});

test.each([
  ['renderer/a.ts', "import type { A } from '../electron/core/a.ts';", 'may not use electron/core/a.ts'],
  ['renderer/a.ts', "import { a } from '../electron/api/a.ts';", 'may import only types from electron/api/a.ts'],
  ['renderer/a.ts', "import 'node:fs';", 'may not use node:fs'],
  ['electron/core/a.ts', "export * from '../cli/a.ts';", 'may not use electron/cli/a.ts'],
  ['electron/core/a.ts', "await import('electron');", 'may not use electron'],
  ['electron/core/a.ts', "import '../core-extras/a.ts';", 'may not use electron/core-extras/a.ts'],
  ['electron/api/a.ts', "import 'node:os';", 'may not use node:os'],
  ['native/wire/a.cpp', '#include "agent/b.h"', 'may not use native/agent/b.h'],
])('refuses in %s: %s', (path, text, complaint) => {
  expect(problemsIn({ [path]: text, 'native/agent/b.h': '' })).toEqual([
    expect.stringContaining(`${complaint}, because`),
  ]);
});

test('asks for a rule for a new folder', () => {
  expect(problemsIn({ 'electron/new/a.ts': '' })).toEqual([expect.stringContaining('has no rule')]);
});
