//! Puts a picture in the window, with OpenGL.

use leveret_sim::front_end::{HEIGHT, WIDTH};
use miniquad::{
    Bindings, BufferLayout, BufferSource, BufferType, BufferUsage, FilterMode, PassAction,
    Pipeline, PipelineParams, RenderingBackend, ShaderMeta, ShaderSource, TextureFormat,
    TextureParams, UniformBlockLayout, VertexAttribute, VertexFormat, window,
};

use crate::canvas::Canvas;
use crate::layout::Layout;

const VERTEX_SHADER: &str = "#version 100
attribute vec2 corner;
varying highp vec2 place;
void main() {
    place = corner;
    gl_Position = vec4(2.0 * corner.x - 1.0, 1.0 - 2.0 * corner.y, 0.0, 1.0);
}";

const FRAGMENT_SHADER: &str = "#version 100
varying highp vec2 place;
uniform sampler2D picture;
void main() {
    gl_FragColor = texture2D(picture, place);
}";

const CORNERS: [[f32; 2]; 4] = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]];
const TRIANGLES: [u16; 6] = [0, 1, 2, 0, 2, 3];

pub struct Renderer {
    gl: Box<dyn RenderingBackend>,
    pipeline: Pipeline,
    bindings: Bindings,
}

impl Renderer {
    pub fn new() -> Self {
        let mut gl = window::new_rendering_backend();
        let source = ShaderSource::Glsl {
            vertex: VERTEX_SHADER,
            fragment: FRAGMENT_SHADER,
        };
        let meta = ShaderMeta {
            images: vec!["picture".to_owned()],
            uniforms: UniformBlockLayout { uniforms: vec![] },
        };
        let shader = gl
            .new_shader(source, meta)
            .expect("it cannot compile a shader");
        let pipeline = gl.new_pipeline(
            &[BufferLayout::default()],
            &[VertexAttribute::new("corner", VertexFormat::Float2)],
            shader,
            PipelineParams::default(),
        );
        let texture = gl.new_render_texture(TextureParams {
            format: TextureFormat::RGB8,
            min_filter: FilterMode::Nearest,
            mag_filter: FilterMode::Nearest,
            width: WIDTH as u32,
            height: HEIGHT as u32,
            ..TextureParams::default()
        });
        let mut buffer = |kind, source| gl.new_buffer(kind, BufferUsage::Immutable, source);
        let bindings = Bindings {
            vertex_buffers: vec![buffer(
                BufferType::VertexBuffer,
                BufferSource::slice(&CORNERS),
            )],
            index_buffer: buffer(BufferType::IndexBuffer, BufferSource::slice(&TRIANGLES)),
            images: vec![texture],
        };
        Self {
            gl,
            pipeline,
            bindings,
        }
    }

    pub fn draw(&mut self, canvas: &Canvas, layout: Layout) {
        let gl = &mut self.gl;
        gl.texture_update(self.bindings.images[0], canvas.0.as_flattened());
        gl.begin_default_pass(PassAction::Clear {
            color: Some((0.1, 0.1, 0.1, 1.0)),
            depth: None,
            stencil: None,
        });
        let [width, height] = [WIDTH, HEIGHT].map(|side| side as i32 * layout.scale);
        gl.apply_viewport(layout.left, layout.bottom, width, height);
        gl.apply_pipeline(&self.pipeline);
        gl.apply_bindings(&self.bindings);
        gl.draw(0, TRIANGLES.len() as i32, 1);
        gl.end_render_pass();
        gl.commit_frame();
    }
}
