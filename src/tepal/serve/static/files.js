// Files that the user chooses, or drops anywhere on the page.

/** A copy in memory, which shows now whether the file can be read. */
export async function readable(file, mostBytes) {
  if (file.size > mostBytes) {
    throw new Error(`${file.name} is over the limit of ${mostBytes / 2 ** 20} MB. Split it, or save it as Parquet.`);
  }
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Error(`${file.name} is a folder, or cannot be read. Drop the table's own file.`);
  });
  return new File([bytes], file.name);
}

export function onFiles(picker, take) {
  const page = document.documentElement;
  picker.onchange = () => {
    if (picker.files.length) take([...picker.files]);
    picker.value = ""; // so that the same file can be chosen again
  };
  for (const type of ["dragover", "dragleave", "drop"]) {
    page.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      page.classList.toggle("dropping", type === "dragover");
      if (type === "drop") take([...event.dataTransfer.files]);
    });
  }
}
