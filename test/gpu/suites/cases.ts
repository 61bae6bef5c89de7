import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { programsFolder, record } from '../kit.ts';

describe('bug cases behave as they do without Symscope', { concurrency: 3 }, () => {
  for (const name of readdirSync(join(programsFolder, 'cases'))) {
    test(name, async () => {
      const { stdout, stderr } = await record(`case-${name}`, [`./cases/${name}`]);
      const [, got, want] = /got=(\S+) want=(\S+)/.exec(stdout) ?? assert.fail(stdout + stderr);
      assert.equal(got === want, name.endsWith('-fixed'), stdout);
    });
  }
});
