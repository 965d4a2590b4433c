import { replaceByKey, type Section } from '../source-text.ts';
import { childOf, directoryOf, nameOf, type TreeReader } from '../tree.ts';
import type { CheckPartChange } from './change.ts';
import { rustDoctestChange } from './doctests.ts';
import { type Item, rustItems, rustViews } from './rust-items.ts';

const TEST_ATTRIBUTE = /^#\[((\w+::)*(test|rstest|test_case|quickcheck|bench)\b|cfg\((?!not\().*\btest\b)/;
const HIDES_CODE = /^#!\[(cfg|cfg_attr|test_runner|no_main)\b/;
const REPLACES_ASSERTION = /^macro_rules ?! ?(assert(_eq|_ne)?|panic)$/;
const HOLDS_TESTS = /#\[(\w+::)*test\b|#\[cfg\(test\)\]|^[ \t]*\/\/[/!][ \t]*```/m;
const DEEPEST_MODULE_FILE = 4;

/** A part of a file that belongs to its tests. */
interface TestPart extends Section {
  /** The modules around it, with their attributes. Its key is this and its own name. */
  around: string;
  /** Its tests and helpers one by one, without layout, so that additions can be told from changes. */
  units: string[];
  /** An addition that changes how the tests already there are built. */
  interferes: boolean;
}

/** Compares the inline tests of a Rust file, and gives the result's code with exactly the base's tests. */
export async function rustChange(
  path: string,
  before: string,
  after: string,
  base: TreeReader,
): Promise<CheckPartChange | undefined> {
  const [old, fresh] = [parse(before), parse(after)];
  const modules = await changedModules(path, old, fresh, base);
  const [baseParts, resultParts] = [testParts(old, modules), testParts(fresh, modules)];
  const [had, has] = [
    new Set(baseParts.flatMap(({ units }) => units)),
    new Set(resultParts.flatMap(({ units }) => units)),
  ];
  const added = resultParts.filter(({ units }) => units.some((unit) => !had.has(unit)));
  const edited = [...had].some((unit) => !has.has(unit)) || (before !== '' && added.some((part) => part.interferes));
  const inline = edited || added.length > 0 ? withParts(fresh, resultParts, baseParts) : undefined;
  const docs = rustDoctestChange(before, inline ?? after);
  if (inline === undefined && !docs) return undefined;
  // `mod` lines belong to the base's product. A new file stays whole, since its tests need its `use` lines and helpers.
  const onBase = before === '' ? after : withParts(old, testParts(old, new Set()), testParts(fresh, new Set()));
  return { kind: edited || docs?.kind === 'edit' ? 'edit' : 'added_test', restored: docs?.restored ?? inline, onBase };
}

interface Parsed {
  source: string;
  uncommented: string;
  items: Item[];
}

function parse(source: string): Parsed {
  const { code, uncommented } = rustViews(source);
  return { source, uncommented, items: rustItems(code) };
}

function testParts(file: Parsed, modules: ReadonlySet<string>, items = file.items, around = ''): TestPart[] {
  // rustfmt adds and drops trailing commas as it wraps lines.
  const compact = (start: number, end: number) =>
    file.uncommented.slice(start, end).replace(/("(?:[^"\\]|\\[^])*")|\s+|,(?=\s*[)\]}])/g, '$1');
  const unitsOf = (item: Item, within: string): string[] => {
    if (!item.children) return [within + compact(item.start, item.end)];
    const head = `${within}${compact(item.start, item.declaration)}${item.name}/`;
    return [head, ...item.children.flatMap((child) => unitsOf(child, head))];
  };
  return items.flatMap((item): TestPart[] => {
    const { start, end, name, attributes, children } = item;
    const interferes = attributes.some((attribute) => HIDES_CODE.test(attribute)) || REPLACES_ASSERTION.test(name);
    const isTest =
      attributes.some((attribute) => TEST_ATTRIBUTE.test(attribute)) || /^(proptest|quickcheck) ?!/.test(name);
    if (interferes || isTest || (around === '' && !children && modules.has(name))) {
      return [
        {
          start,
          end,
          around,
          key: around + name,
          text: file.source.slice(start, end),
          units: unitsOf(item, around),
          interferes,
        },
      ];
    }
    return children ? testParts(file, modules, children, around + pathSegment(item)) : [];
  });
}

function pathSegment({ attributes, name }: Item): string {
  return `${attributes.filter((attribute) => attribute.startsWith('#[cfg')).join('')}${name}/`;
}

/** Where each inline module and `impl` closes, by its path. */
function closingBraces(items: readonly Item[], around = ''): [path: string, at: number][] {
  return items.flatMap((item): [string, number][] => {
    const path = around + pathSegment(item);
    return item.children ? [[path, item.end - 1], ...closingBraces(item.children, path)] : [];
  });
}

/** A part that has no counterpart in the file goes at the end of its module. */
function withParts({ source, items }: Parsed, present: readonly TestPart[], wanted: readonly TestPart[]): string {
  const ends = new Map(closingBraces(items));
  const placeOf = ({ text, around }: TestPart) => (text.startsWith('#!') ? 0 : (ends.get(around) ?? source.length));
  return replaceByKey(source, present, wanted, placeOf);
}

/** The `mod name;` declarations that were dropped or given other conditions, where that takes tests out of the build. */
async function changedModules(path: string, old: Parsed, fresh: Parsed, base: TreeReader): Promise<Set<string>> {
  const conditions = (item: Item) => item.attributes.filter((attribute) => /^#\[(cfg|path)/.test(attribute)).join();
  const now = new Map(declarations(fresh).map((item) => [item.name, conditions(item)]));
  const changed = declarations(old).filter((item) => now.get(item.name) !== conditions(item));
  const holding = await Promise.all(changed.map(({ name }) => holdsTests(path, name, base, 0)));
  return new Set(changed.filter((_, index) => holding[index]).map(({ name }) => name));
}

function declarations({ items }: Parsed): Item[] {
  return items.filter(({ name, children }) => /^mod \w+$/.test(name) && !children);
}

async function holdsTests(parent: string, declaration: string, base: TreeReader, depth: number): Promise<boolean> {
  const directory = /^(lib|main|mod)\.rs$/.test(nameOf(parent)) ? directoryOf(parent) : parent.replace(/\.rs$/, '');
  const stem = childOf(directory, declaration.slice('mod '.length));
  const found = await Promise.all(
    [`${stem}.rs`, `${stem}/mod.rs`].map(async (path) => {
      const source = (await base.read(path)) ?? '';
      if (HOLDS_TESTS.test(source)) return true;
      const inner = depth < DEEPEST_MODULE_FILE ? declarations(parse(source)) : [];
      return (await Promise.all(inner.map(({ name }) => holdsTests(path, name, base, depth + 1)))).includes(true);
    }),
  );
  return found.includes(true);
}
