import { useLayoutEffect, useRef, useState } from "hono/jsx/dom";

const MIN_SCALE = 0.5;
const MAX_SCALE = 2.5;
/** A hand that clicks moves this many pixels, too. */
const SHAKE = 6;

/** What a frame that scrolls shows of its drawings. */
export interface Camera {
  frame: { current: HTMLElement | null };
  scale: number;
  following: boolean;
  setFollowing(following: boolean): void;
  /** If following, brings the present state into view. */
  follow(): void;
  zoom(factor: number): void;
  fit(): void;
  onScroll(): void;
  onPointerMove(event: PointerEvent): void;
  onClickCapture(event: MouseEvent): void;
}

const positionOf = ({ scrollLeft, scrollTop }: HTMLElement): string => `${scrollLeft} ${scrollTop}`;

/** Moves only the frame: `scrollIntoView` would move the page too. */
function reveal(frame: HTMLElement): void {
  const box = frame.querySelector('.box[data-mark="here"]')?.getBoundingClientRect();
  const { left, right, top, bottom } = frame.getBoundingClientRect();
  if (!box || (box.left >= left && box.right <= right && box.top >= top && box.bottom <= bottom)) return;
  frame.scrollBy((box.left + box.right - left - right) / 2, (box.top + box.bottom - top - bottom) / 2);
}

/** Each `view` starts afresh. Whatever scrolls the frame, other than this, is the user, and ends the following. */
export function useCamera(view: string, here?: string): Camera {
  const frame = useRef<HTMLElement>(null);
  const expected = useRef("0 0");
  const dragged = useRef(0);
  const [scale, setScale] = useState(1);
  const [following, setFollowing] = useState(true);
  const move = (how: (frame: HTMLElement) => void): void => {
    if (!frame.current) return;
    how(frame.current);
    expected.current = positionOf(frame.current);
  };
  const follow = (): void => move((element) => following && reveal(element));
  const fit = (): void => {
    setScale(1);
    move((element) => element.scrollTo(0, 0));
    follow();
  };
  useLayoutEffect(() => {
    setFollowing(true);
    fit();
  }, [view]);
  useLayoutEffect(follow, [here, following, scale]);
  return {
    frame,
    scale,
    following,
    setFollowing,
    follow,
    fit,
    zoom: (factor) => setScale(Math.min(MAX_SCALE, Math.max(MIN_SCALE, scale * factor))),
    onScroll(): void {
      if (frame.current && positionOf(frame.current) !== expected.current) setFollowing(false);
    },
    onPointerMove({ buttons, pointerType, movementX, movementY, target }): void {
      // On the frame itself, the pointer is on a scroll bar.
      const isDrag = buttons === 1 && pointerType === "mouse" && target !== frame.current;
      dragged.current = isDrag ? (dragged.current ?? 0) + Math.hypot(movementX, movementY) : 0;
      if (dragged.current > SHAKE) frame.current?.scrollBy(-movementX, -movementY);
    },
    /** A drag that ends on a box does not open it. */
    onClickCapture(event): void {
      if ((dragged.current ?? 0) > SHAKE) event.stopPropagation();
      dragged.current = 0;
    },
  };
}
