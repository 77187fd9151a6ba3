// Laying out every cell of a large grid would take seconds, so there only the cells in sight are displayed.

const MARGIN_PIXELS = 160;

class Viewport {
  constructor(table, rows) {
    this.table = table;
    this.rows = rows;
    this.main = table.closest("main");
    this.head = table.tHead.rows[0];
    this.drawn = new Map();
  }

  draw() {
    if (!this.table.classList.contains("large")) return;
    const view = this.main.getBoundingClientRect();
    const [corner, ...heads] = [...this.head.cells].map((cell) => cell.getBoundingClientRect());
    const near = (box, start, end) => box.width && box[end] > view[start] - MARGIN_PIXELS && box[start] < view[end] + MARGIN_PIXELS;
    const columns = [...heads.keys()].filter((column) => near(heads[column], "left", "right"));
    const skipped = heads[columns[0]]?.left - this.head.getBoundingClientRect().left - corner.width;
    const wanted = this.rows.map((row) => (near(row.element.getBoundingClientRect(), "top", "bottom") ? columns : []));
    this.rows.forEach((row, index) => {
      const before = this.drawn.get(row) ?? [];
      const after = wanted[index].map((column) => row.cells[column]);
      for (const cell of before) if (!after.includes(cell)) cell.removeAttribute("data-near");
      for (const cell of after) cell.toggleAttribute("data-near", true);
      if (before[0] && before[0] !== after[0]) before[0].style.marginLeft = "";
      if (after[0]) after[0].style.marginLeft = `${skipped}px`;
      this.drawn.set(row, after);
    });
  }

  // Scrolls a cell out from under the sticky headers. It may not be displayed yet, so its row and column are measured.
  reveal(cell, centred = false) {
    const view = this.main.getBoundingClientRect();
    const shift = (start, end, least, most) => {
      const needed = Math.min(start - least, Math.max(0, end - most));
      return centred && Math.abs(needed) > end - start ? (start + end - least - most) / 2 : needed;
    };
    const row = cell.parentNode.getBoundingClientRect();
    const [corner, column] = [0, cell.cellIndex].map((index) => this.head.cells[index].getBoundingClientRect());
    this.main.scrollBy(
      cell.cellIndex ? shift(column.left, column.right, corner.right, view.left + this.main.clientWidth) : 0,
      cell.parentNode === this.head ? 0 : shift(row.top, row.bottom, view.top + corner.height, view.top + this.main.clientHeight),
    );
    this.draw();
  }
}
