import { downloadZip } from "client-zip";

/** A file, and its path within what was chosen. */
export type Chosen = { name: string; input: File };

export const picked = (files: FileList | null): Chosen[] =>
  [...(files ?? [])].map((input) => ({ name: input.webkitRelativePath || input.name, input }));

async function* within(entry: FileSystemEntry): AsyncGenerator<Chosen> {
  if (entry.isFile) {
    const input = await new Promise<File>((done, fail) => (entry as FileSystemFileEntry).file(done, fail));
    yield { name: entry.fullPath.slice(1), input };
    return;
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  for (;;) {
    const some = await new Promise<FileSystemEntry[]>((done, fail) => reader.readEntries(done, fail));
    if (!some.length) return;
    for (const each of some) yield* within(each);
  }
}

/** Call it during the drop, after which the browser hides what was dropped. */
export async function dropped({ items, files }: DataTransfer): Promise<Chosen[]> {
  const entries = [...items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.some((entry) => entry.isDirectory)) return picked(files);
  const all: Chosen[] = [];
  for (const entry of entries) for await (const each of within(entry)) all.push(each);
  return all;
}

/** A clone's history would double the upload. */
const wanted = ({ name }: Chosen) => !/(^|\/)\.(git|cache)\//.test(name);

/** One file goes as it is. More go as a ZIP, named after their folder. */
export async function packed(chosen: Chosen[]): Promise<{ filename: string; body: Blob }> {
  const files = chosen.filter(wanted);
  const [first] = files;
  if (!first) throw "There are no files in that folder.";
  if (files.length === 1 && !first.name.includes("/")) return { filename: first.name, body: first.input };
  const [folder] = first.name.split("/");
  const shared = files.every(({ name }) => name.startsWith(`${folder}/`));
  const entries = files.map(({ name, input }) => ({
    name: shared ? name.slice(`${folder}/`.length) : name,
    input,
  }));
  try {
    return { filename: `${shared ? folder : "recordings"}.zip`, body: await downloadZip(entries).blob() };
  } catch {
    throw "The browser couldn't read or hold these files. Pack them as a ZIP or tar file, and upload that.";
  }
}
