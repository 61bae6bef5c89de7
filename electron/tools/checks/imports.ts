import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseSync } from 'vite';
import { installRoot } from '../../core/platform/paths.ts';
import { CPP_FILE, quotedIncludes, sourceFiles } from '../source-files.ts';
import { IMPORT_RULES, type ImportRule } from './import-rules.ts';

interface Import {
  /** A path from the root, or a package's name. */
  target: string;
  isPackage: boolean;
  isType: boolean;
}

/** Build settings run on Node, whichever folder they sit in. */
const CHECKED_FILE = /(?<!vite\.config)\.(tsx?|c|cpp|h|cu|cuh)$/;

function isInside(path: string, folder: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}

function scriptImports(file: string, text: string): Import[] {
  const { program, module } = parseSync(file, text);
  const named = program.body.flatMap((node) => {
    if (node.type === 'ImportDeclaration') return [{ name: node.source.value, isType: node.importKind === 'type' }];
    if (node.type !== 'ExportAllDeclaration' && node.type !== 'ExportNamedDeclaration') return [];
    return node.source ? [{ name: node.source.value, isType: node.exportKind === 'type' }] : [];
  });
  const dynamic = module.dynamicImports.map(({ moduleRequest: { start, end } }) => ({
    name: text.slice(start + 1, end - 1),
    isType: false,
  }));
  return [...named, ...dynamic].map(({ name, isType }) => {
    const isPackage = !name.startsWith('.');
    return { target: isPackage ? name : join(dirname(file), name), isPackage, isType };
  });
}

/** Headers that are not in the tree are generated ones, and belong to no folder. */
function cppImports(file: string, text: string, root: string): Import[] {
  return quotedIncludes(text)
    .flatMap((name) => [join(dirname(file), name), join('native', name)].find((at) => existsSync(join(root, at))) ?? [])
    .map((target) => ({ target, isPackage: false, isType: false }));
}

function isAllowed(rule: ImportRule, { target, isPackage, isType }: Import): boolean {
  if (isPackage) return !rule.bannedPackages?.test(target);
  const folders = [rule.folder, ...rule.mayUse, ...(isType ? (rule.typesOnly ?? []) : [])];
  return folders.some((folder) => isInside(target, folder));
}

/** One line for each import that goes the wrong way. */
export function findImportProblems(root: string = installRoot): string[] {
  return sourceFiles(['electron', 'renderer', 'native'], CHECKED_FILE, root).flatMap((file) => {
    const rule = IMPORT_RULES.find(({ folder }) => isInside(file, folder));
    if (!rule) return [`${file}: its folder has no rule. Add one to electron/tools/checks/import-rules.ts.`];
    const text = readFileSync(join(root, file), 'utf8');
    return (CPP_FILE.test(file) ? cppImports(file, text, root) : scriptImports(file, text))
      .filter((used) => !isAllowed(rule, used))
      .map((used) => {
        const how = isAllowed(rule, { ...used, isType: true }) ? 'may import only types from' : 'may not use';
        return `${file}: ${rule.folder} ${how} ${used.target}, because ${rule.reason}.`;
      });
  });
}
