"""Builds the MuJoCo model of a layout around Meta-World's Sawyer arm.

The arm keeps Meta-World's links, joints, gripper and weld. Its meshes, which are most of the cost of a
software-rendered frame, give way to a few primitives.
"""

from functools import cache
from importlib.metadata import distribution
from xml.etree import ElementTree

import mujoco

from grape_vla.suites.tabletop.catalogue import COLOURS
from grape_vla.suites.tabletop.layout import Layout, Placed
from grape_vla.suites.tabletop.spec import CAMERA

TIMESTEP = 0.005  # s
VASE_RADIUS, VASE_HEIGHT = 0.025, 0.10
MAT_RADIUS = 0.04

_GREY, _DARK = "0.38 0.4 0.44 1", "0.13 0.13 0.15 1"
# Attributes of the primitive that stands for each link's mesh. Those nearer the base are out of view.
_LINKS = {
    "right_l4": {"type": "cylinder", "fromto": "0 0 -0.13 0 0 0.3", "size": "0.036", "rgba": _GREY},
    "right_l5": {"type": "cylinder", "fromto": "0 0 -0.06 0 0 0.14", "size": "0.036", "rgba": _GREY},
    "right_l6": {"type": "cylinder", "fromto": "0 0 -0.11 0 0 0.05", "size": "0.03", "rgba": _GREY},
}
# The hand points down and opens across the view, so that the camera sees between the fingers.
_FINGERS_ACROSS = "0.5 0.5 0.5 -0.5"
_SOLID = {"contype": "1", "conaffinity": "0"}  # The robot touches the world, and never itself.


@cache
def _arm() -> str:
    path = distribution("metaworld").locate_file("metaworld/assets/objects/assets/xyz_base.xml")
    base = ElementTree.parse(str(path)).find("body[@name='base']")
    assert base is not None
    for body in base.iter("body"):
        name = body.attrib["name"]
        for child in list(body):
            if child.tag in ("geom", "camera", "site") and not name.endswith(("claw", "pad")):
                body.remove(child)
            elif child.tag == "geom":
                # A claw gives the finger its mass; the pad on it is what is seen and what grips.
                child.attrib |= _SOLID | {"rgba": _DARK} if name.endswith("pad") else {}
        if name in _LINKS:
            ElementTree.SubElement(body, "geom", _LINKS[name])
        elif name == "hand":
            palm = {"type": "box", "pos": "-0.07 0 0", "size": "0.025 0.055 0.018", "rgba": _DARK}
            ElementTree.SubElement(body, "geom", palm | _SOLID)
    return ElementTree.tostring(base, encoding="unicode")


def _numbers(*values: float) -> str:
    return " ".join(repr(float(value)) for value in values)


def _object(name: str, placed: Placed) -> str:
    item, rgba = placed.item, _numbers(*COLOURS[placed.colour], 1)
    geoms = "".join(
        f'<geom type="{part.shape}" size="{_numbers(*part.size)}" pos="0 0 {part.rise}" rgba="{rgba}" '
        + ("/>" if index else 'class="loose"/>')
        for index, part in enumerate(item.parts)
    )
    return f"""<body name="{name}" pos="{_numbers(*placed.spot, item.half_height)}"><freejoint/>
      <inertial pos="0 0 0" mass="{item.mass}" diaginertia="{_numbers(*[item.mass * 1.2e-3] * 3)}"/>
      {geoms}</body>"""


def _vase(x: float, y: float) -> str:
    return f"""<body name="obstacle" pos="{_numbers(x, y, VASE_HEIGHT / 2)}"><freejoint/>
      <inertial pos="0 0 0" mass="0.4" diaginertia="4e-4 4e-4 2e-4"/>
      <geom class="loose" type="cylinder" size="{VASE_RADIUS} {VASE_HEIGHT / 2}" rgba="1 1 1 1"/></body>"""


def build_model(layout: Layout) -> mujoco.MjModel:
    things = _object("object", layout.target)
    if layout.distractor:
        things += _object("distractor", layout.distractor)
    if layout.obstacle:
        things += _vase(*layout.obstacle)
    return mujoco.MjModel.from_xml_string(f"""
<mujoco>
  <compiler angle="radian" inertiagrouprange="4 5"/>
  <option timestep="{TIMESTEP}" iterations="20" tolerance="1e-6" jacobian="dense" cone="elliptic"/>
  <size memory="1M"/>
  <statistic extent="1" center="0 0.6 0"/>
  <visual>
    <quality shadowsize="0" offsamples="0" numslices="14" numstacks="4" numquads="1"/>
    <headlight ambient="0.45 0.45 0.45" diffuse="0.25 0.25 0.25" specular="0 0 0"/>
    <map znear="0.1" zfar="5"/>
  </visual>
  <default>
    <geom contype="0" conaffinity="0"/>
    <default class="xyz_base">
      <joint armature="0.001" damping="2" limited="true"/>
      <geom group="1"/>
      <default class="base_col"><geom group="4"/></default>
    </default>
    <default class="loose">
      <geom contype="1" conaffinity="1" friction="0.6 0.01 0.002" solref="0.01 1" solimp="0.99 0.99 0.01"/>
    </default>
  </default>
  <worldbody>
    <light directional="true" castshadow="false" dir="0.4 -0.3 -1" diffuse="0.4 0.4 0.4" specular="0 0 0"/>
    <camera name="{CAMERA}" pos="0 1.26 0.74" xyaxes="-1 0 0 0 -0.743 0.669" fovy="36"/>
    <geom name="table" type="plane" size="0.7 0.7 2" pos="0 0.4 0" conaffinity="1"
          friction="0.6 0.01 0.002" rgba="0.78 0.7 0.58 1"/>
    {_arm()}
    <body name="mocap" mocap="true" quat="{_FINGERS_ACROSS}"/>
    <body name="goal" mocap="true" pos="{_numbers(*layout.goal, 0)}">
      <geom type="cylinder" size="{MAT_RADIUS} 0.001" rgba="0.1 0.65 0.2 1"/>
    </body>
    {things}
  </worldbody>
  <actuator>
    <position ctrlrange="-1 1" joint="r_close" kp="400"/>
    <position ctrlrange="-1 1" joint="l_close" kp="400"/>
  </actuator>
  <equality>
    <weld body1="mocap" body2="hand" solref="0.02 1" relpose="0 0 0 -1 0 0 0" torquescale="5"/>
  </equality>
</mujoco>""")
