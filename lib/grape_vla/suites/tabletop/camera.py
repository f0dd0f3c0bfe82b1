"""Off-screen rendering, with one OpenGL context for each thread."""

import atexit
import threading
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

from grape_vla.errors import GrapeError
from grape_vla.suites.tabletop.spec import CAMERA

NO_OPENGL = (
    "MuJoCo can't render here. To render without a GPU, set MUJOCO_GL=osmesa and, on Debian or Ubuntu, run: "
    "sudo apt-get install libosmesa6"
)

_local = threading.local()


class _Canvas:
    """Draws any tabletop model: they hold primitives only, so nothing of a model lives in OpenGL.

    Environments share their thread's canvas which lives until exit, since freeing one MuJoCo context while
    another is current corrupts the survivor's frames.
    """

    def __init__(self, model: mujoco.MjModel) -> None:
        try:
            self.gl = mujoco.GLContext(1, 1)
            self.gl.make_current()
            self.context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        except (AttributeError, ImportError, RuntimeError, mujoco.FatalError) as error:
            raise GrapeError(f"{NO_OPENGL} ({error})") from error
        atexit.register(self.gl.free)  # Any later, and PyOpenGL is already torn down.
        self.size = 0
        self.scene = mujoco.MjvScene(model, maxgeom=64)
        for flag in ("SHADOW", "REFLECTION", "SKYBOX", "HAZE"):
            self.scene.flags[getattr(mujoco.mjtRndFlag, f"mjRND_{flag}")] = False
        self.option = mujoco.MjvOption()
        self.option.sitegroup[:] = 0
        self.camera = mujoco.MjvCamera()
        self.camera.type = mujoco.mjtCamera.mjCAMERA_FIXED
        self.camera.fixedcamid = model.camera(CAMERA).id

    def draw(
        self, model: mujoco.MjModel, data: mujoco.MjData, size: int, depth: NDArray[np.float32] | None
    ) -> NDArray[np.uint8]:
        self.gl.make_current()
        if size != self.size:
            # A buffer larger than the frame would be cleared in full for every frame.
            mujoco.mjr_resizeOffscreen(size, size, self.context)
            mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self.context)
            self.size = size
        mujoco.mjv_updateScene(
            model, data, self.option, None, self.camera, mujoco.mjtCatBit.mjCAT_ALL, self.scene
        )
        frame, viewport = np.empty((size, size, 3), np.uint8), mujoco.MjrRect(0, 0, size, size)
        mujoco.mjr_render(viewport, self.scene, self.context)
        mujoco.mjr_readPixels(frame, depth, viewport, self.context)
        return frame[::-1].copy()


def photograph(
    model: mujoco.MjModel, data: mujoco.MjData, size: int, depth: NDArray[np.float32] | None = None
) -> NDArray[np.uint8]:
    """The camera's view, (size, size, 3). `depth` is filled with OpenGL's depth buffer."""
    if not hasattr(_local, "canvas"):
        _local.canvas = _Canvas(model)
    canvas: _Canvas = _local.canvas
    return canvas.draw(model, data, size, depth)


def photograph_with_depth(
    model: mujoco.MjModel, data: mujoco.MjData, size: int
) -> tuple[NDArray[np.uint8], NDArray[np.float32], dict[str, Any]]:
    """The view, its depth in metres, and the camera's calibration."""
    image = photograph(model, data, size, buffer := np.empty((size, size), np.float32))
    near, far = (model.stat.extent * each for each in (model.vis.map.znear, model.vis.map.zfar))
    focal, centre = size / 2 / np.tan(np.radians(model.camera(CAMERA).fovy[0]) / 2), (size - 1) / 2
    pose = np.eye(4)
    # MuJoCo's cameras look along -z, with y up.
    pose[:3] = np.column_stack(
        [data.camera(CAMERA).xmat.reshape(3, 3) * [1, -1, -1], data.camera(CAMERA).xpos]
    )
    calibration = {"fx": focal, "fy": focal, "cx": centre, "cy": centre, "camera_to_world": pose.tolist()}
    return image, near / (1 - buffer[::-1] * (1 - near / far)), calibration


def project(model: mujoco.MjModel, data: mujoco.MjData, points: NDArray[np.float64]) -> NDArray[np.float64]:
    """Where world points (..., 3) fall in the image: (..., 2), rightwards and downwards, from -1 to 1."""
    camera = data.camera(CAMERA)
    local = (points - camera.xpos) @ camera.xmat.reshape(3, 3)
    half_view = np.tan(np.radians(model.camera(CAMERA).fovy[0]) / 2)
    return np.asarray(local[..., :2] * [1, -1] / (-local[..., 2:] * half_view))
